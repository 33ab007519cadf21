#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/../scripts/setup.sh"
read_flags "Installs the peers in .deps/peer, where 'thread bench' looks for them." "$@"

# torch.compile builds C++ against Python's headers.
install_packages build-essential libnanoflann-dev python3-dev python3-venv time libgl1 libusb-1.0-0 libegl1 \
  libompl-dev libfcl-dev liboctomap-dev
say "Python packages to install in .deps/peer (several GB): $(xargs <bench/requirements.txt)"
python3 -m venv .deps/peer
.deps/peer/bin/python -m pip install --quiet --disable-pip-version-check -r bench/requirements.txt
c++ -O3 -march=native -fopenmp -shared -fPIC bench/nanoflann.cpp -o .deps/peer/libnanoflann_peer.so
c++ -std=c++17 -O3 -DNDEBUG -I/usr/include/eigen3 -I"$(echo /usr/include/ompl-*)" bench/ompl.cpp \
  -lompl -lfcl -lccd -loctomap -loctomath -o .deps/peer/ompl_peer
