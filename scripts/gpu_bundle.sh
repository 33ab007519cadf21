#!/usr/bin/env bash
# Builds build/threadplan-gpu.tar.xz, whose scripts/gpu.sh runs on a machine that has only an NVIDIA
# driver, cuBLASLt and a C library no older than this one's.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Builds build/threadplan-gpu.tar.xz, to carry to a machine with a GPU. Needs nvcc.' "$@"

bundle=build/threadplan-gpu
limit_mib=64

install_build_packages git xz-utils
configure build -DTP_TESTS=ON
mapfile -t tests <build/tests/device_tests.txt
build build threadplan_cuda tp_cuda_shim thread "${tests[@]}"

binaries=(build/{thread,libthreadplan.so.1} build/{,tests/cuda_shim/}libthreadplan_cuda.so
  "${tests[@]/#/build/tests/}")

rm -rf "$bundle"
mkdir -p "$bundle/lib"
git ls-files -z scripts/gpu.sh configs models tests/data | xargs -0 cp --parents -t "$bundle"
cp --parents --no-dereference -t "$bundle" "${binaries[@]}" build/tests/device_tests.txt \
  build/tests/cuda_shim/lib{cuda.so.1,cudnn.so.9,nccl.so.2}

# glibc and CUDA must be the other machine's own.
ldd "${binaries[@]}" |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|mvec|cuda|cudart|cublasLt|threadplan)\.so/ { print $3 }' |
  sort -u | xargs cp -L -t "$bundle/lib"
strip --strip-unneeded "${binaries[@]/#/$bundle/}"

XZ_OPT='-T0 -1' tar -C build -cJf "$bundle.tar.xz" threadplan-gpu
rm -rf "$bundle"

size_mib=$(du -m --apparent-size "$bundle.tar.xz" | cut -f1)
echo "$bundle.tar.xz holds $size_mib MiB. Unpack it on the GPU's machine, and run its scripts/gpu.sh."
if ((size_mib >= limit_mib)); then
  echo "That is over its limit of $limit_mib MiB." >&2
  exit 1
fi
