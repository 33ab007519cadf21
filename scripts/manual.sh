#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Builds the manual as a searchable site, in out/manual.' "$@"

scripts/build.sh "$@"
install_python_packages tests/requirements.txt # the reference imports the whole Python package
install_python_packages docs/tools/requirements.txt
rm -rf build/manual out/manual
.deps/venv/bin/python docs/tools/stage.py build/thread build/manual/pages
PYTHONPATH=python THREAD_LIBRARY=$PWD/build/libthreadplan.so .deps/venv/bin/python -m sphinx \
  --quiet --fail-on-warning --conf-dir docs/tools --doctree-dir build/manual/trees \
  build/manual/pages out/manual
say "Open $PWD/out/manual/index.html in a browser"
