#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags "With micromamba: builds with conda-forge's Clang, libraries and oldest CMake that we allow, and runs the C tests." "$@"

prefix=$PWD/build-conda/prefix
# Clang cannot read the headers of a C++ library that is much newer than itself.
conda_prefix "$prefix" clang=18 clangxx llvm-openmp lib{gcc,stdcxx}-devel_linux-64=13 cmake=3.22 \
  ninja pkg-config 'hdf5>=1.14' assimp cmocka "${conda_libraries[@]}"
export PATH=$prefix/bin:$PATH CC=clang CXX=clang++
export CFLAGS="-isystem $prefix/include" LDFLAGS=-Wl,-rpath-link,$prefix/lib
configure build-conda -DCMAKE_PREFIX_PATH="$prefix" -DTP_WERROR=ON -DTP_CUDA=OFF -DTP_MPI=OFF
build build-conda
OMP_WAIT_POLICY=passive ctest --test-dir build-conda --label-exclude python --parallel "$jobs" \
  --output-on-failure --no-tests=error
