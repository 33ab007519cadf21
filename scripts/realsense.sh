#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags "Installs conda-forge's librealsense in .deps/realsense, for its driver's test." "$@"

[[ -e .deps/realsense/lib/librealsense2.so ]] && exit 0
if ! command -v micromamba >/dev/null; then
  say 'This needs micromamba.'
  exit 1
fi
say 'Packages to install in .deps/realsense (about 50 MB): librealsense'
# From 2.55 on, a context does not list the software devices that are added to it.
micromamba create --quiet --yes --prefix "$PWD/.deps/realsense" --channel conda-forge \
  'librealsense=2.54.2=*cpu' >&2
