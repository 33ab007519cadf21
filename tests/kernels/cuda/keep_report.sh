#!/bin/sh
# Runs a command that compiles CUDA, and keeps ptxas's report of each kernel beside the object file.
previous=
for argument; do
  [ "$previous" = -o ] && report=$argument.resources
  previous=$argument
done
"$@" 2>"$report"
status=$?
grep -v -e '^ptxas info' -e 'bytes stack frame' "$report" >&2
exit $status
