#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'As root: tries the .deb, find_package and the git URL from HEAD, and removes them.' "$@"

install_build_packages
install_packages git file dpkg-dev
work=$(mktemp -d)
trap 'dpkg --purge threadplan >&2; rm -rf "$work"' EXIT
git clone --quiet . "$work/checkout"
cp -r examples/find_package tests/install/use_package.py "$work"
cd "$work"

say 'Building the .deb, and installing from the git URL'
(cd checkout && scripts/build.sh && cd build && cpack >&2 && mv ./*.deb ../..)
python3 -m venv venv
venv/bin/pip install --quiet "git+file://$work/checkout"
rm -rf checkout

say 'The .deb, and a C program that finds it'
apt-get install -y -qq ./threadplan_*.deb >&2
thread demo
thread scan --family position -o scan
cmake -S find_package -B program --log-level=WARNING
cmake --build program
program/plan scan plan.h5
thread check plan.h5 scan
dpkg --purge threadplan >&2

say 'The Python package'
venv/bin/thread demo
venv/bin/python use_package.py
say 'Every package works'
