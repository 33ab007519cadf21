#!/usr/bin/env bash
# Builds build-gpu/threadplan-gpu.tar.xz, whose scripts/gpu.sh runs on a machine that has only an
# NVIDIA driver, cuBLASLt and a C library no older than this one's.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Builds build-gpu/threadplan-gpu.tar.xz, to carry to a machine with a GPU. Needs nvcc.' "$@"

build_folder=build-gpu
bundle=$build_folder/threadplan-gpu
limit_mib=64

install_build_packages
install_packages git xz-utils
configure build # fetches MuJoCo if it is missing

# Source paths are compiled into the programs. Building through a link gives them a path that
# scripts/gpu.sh can make again anywhere.
built_at=/tmp/threadplan-data
ln -sT "$PWD" "$built_at"
trap 'rm "$built_at"' EXIT
cmake -S "$built_at" -B "$built_at/$build_folder" -G Ninja --log-level=WARNING
mapfile -t tests <"$build_folder/tests/device_tests.txt"
build "$built_at/$build_folder" threadplan_cuda tp_cuda_shim thread "${tests[@]}"

binaries=(thread libthreadplan.so.1 libthreadplan_cuda.so tests/cuda_shim/libthreadplan_cuda.so "${tests[@]/#/tests/}")
binaries=("${binaries[@]/#/$build_folder/}")

rm -rf "$bundle"
mkdir -p "$bundle/lib"
git ls-files -z --cached --others --exclude-standard scripts/gpu.sh configs models tests/data |
  xargs -0 cp --parents -t "$bundle"
cp --parents -t "$bundle" "${binaries[@]}" "$build_folder/tests/device_tests.txt"
cp --parents --no-dereference -t "$bundle" "$build_folder"/tests/cuda_shim/lib{cuda.so.1,nccl.so.2}
printf 'built_at=%s\nbuild_folder=%s\n' "$built_at" "$build_folder" >"$bundle/bundle.env"

# glibc and CUDA must be the other machine's own.
ldd "${binaries[@]}" |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|mvec|cuda|cudart|cublasLt|threadplan)\.so/ { print $3 }' |
  sort -u | xargs cp -L -t "$bundle/lib"
strip --strip-unneeded "${binaries[@]/#/$bundle/}"

XZ_OPT='-T0 -3' tar -C "$build_folder" -cJf "$bundle.tar.xz" threadplan-gpu
rm -rf "$bundle"

size_mib=$(du -m --apparent-size "$bundle.tar.xz" | cut -f1)
echo "$bundle.tar.xz holds $size_mib MiB. Unpack it on the GPU's machine, and run its scripts/gpu.sh."
if ((size_mib >= limit_mib)); then
  echo "That is over its limit of $limit_mib MiB." >&2
  exit 1
fi
