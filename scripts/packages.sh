#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'As root: builds the packages from HEAD, installs and tries each, and removes them.' "$@"

install_build_packages
install_packages git file dpkg-dev
work=$(mktemp -d)
trap 'dpkg --purge threadplan >&2; rm -rf "$work"' EXIT
git clone --quiet . "$work/checkout"
cp -r examples/find_package "$work"
cd "$work"

say 'Building the .deb and the wheel, and installing from the git URL'
(cd checkout && scripts/build.sh && cd build && cpack >&2 && mv ./*.deb ../..)
python3 -m venv from-wheel
python3 -m venv from-git
from-wheel/bin/pip wheel --quiet --no-deps ./checkout
from-git/bin/pip install --quiet "git+file://$work/checkout"
rm -rf checkout

say 'The .deb, and a C program that finds it'
apt-get install -y -qq ./threadplan_*.deb >&2
thread run --family tight
thread scan --family position -o scan
cmake -S find_package -B program --log-level=WARNING
cmake --build program
program/plan scan plan.h5
thread check plan.h5 scan
dpkg --purge threadplan >&2

from-wheel/bin/pip install --quiet ./threadplan-*.whl
for python in from-wheel from-git; do
  say "Python $python"
  "$python/bin/python" -c '
import threadplan
planner = threadplan.Planner()
planner.set_cloud("scan")
planner.save(planner.plan(planner.holes()[0].goal), "python.h5")'
  "$python/bin/thread" check python.h5 scan
  "$python/bin/thread" run --family tight
done
say 'Every package works'
