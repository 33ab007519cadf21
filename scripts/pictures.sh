#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags "Redraws the manual's pictures by running its examples, which takes a few minutes." "$@"

scripts/build.sh "$@"
install_packages chromium # for the picture of the replay page
install_python_packages tests/requirements.txt
export PATH=$PWD/build:$PATH
.deps/venv/bin/python docs/tools/pictures.py
.deps/venv/bin/python docs/tools/replay_picture.py
