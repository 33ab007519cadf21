#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Builds, winds a simulated snake arm through a wing box, and writes a replay to out/demo.html.' "$@"

scripts/build.sh "$@"
mkdir -p out
build/thread demo -o out/demo.html --force
build/thread view out/demo.h5 -o out/demo.gif --force || say 'The page does not need the animation'
say "Open $PWD/out/demo.html in a browser"
