#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags "On Debian: builds build-arm/thread for 64-bit Arm, and under qemu runs the operations' tests, a plan and the demo." "$@"

install_packages gcc-aarch64-linux-gnu g++-aarch64-linux-gnu qemu-user-static mmdebstrap cmake \
  ninja-build pkg-config python3-venv
root=$PWD/build-arm/root
if [[ ! -d $root/mujoco ]]; then
  say "Unpacking Debian's libraries for Arm in $root"
  rm -rf "$root"
  mkdir -p "$root"
  # shellcheck disable=SC1091
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  mmdebstrap --quiet --variant=extract --architectures=arm64 --skip=check/qemu \
    --include="libc6-dev libgomp1 ${libraries[*]}" "$release" "$root" >&2
  # An absolute link would lead to this machine's libraries.
  find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
  done
  fetch_mujoco "$root" --platform manylinux_2_28_aarch64
fi
cmake -S . -B build-arm -G Ninja --log-level=WARNING --toolchain cmake/aarch64.cmake \
  -DTP_SYSROOT="$root" -DTP_MUJOCO_WHEEL="$root/mujoco" -DTP_WERROR=ON -DTP_CUDA=OFF -DTP_MPI=OFF >&2
mapfile -t tests < <(find tests/kernels -name 'test_*.c' -printf '%f\n' | sed 's/^test\(.*\)\.c$/kernels\1/')
build build-arm thread "${tests[@]}"
OMP_WAIT_POLICY=passive ctest --test-dir build-arm --tests-regex '^kernels_.*_baseline_2$' \
  --parallel "$jobs" --output-on-failure --no-tests=error

thread() {
  qemu-aarch64-static -L "$root" build-arm/thread "$@"
}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
thread scan --family tight -o "$out/scan"
thread plan "$out/scan" --goal hole:1 --timeout 120 -o "$out/plan.h5"
thread check "$out/plan.h5" "$out/scan"
thread demo -o "$out/demo.html"
say 'The build for Arm works under qemu'
