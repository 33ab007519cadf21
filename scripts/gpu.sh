#!/usr/bin/env bash
# Runs the CUDA back end's tests and its benchmark. Builds nothing, and needs no network.
#
#   scripts/gpu.sh [--shim] [tests] [sanitizer] [bench]
#
# With no stage named it runs all three. It works in a built checkout, and in a bundle from
# scripts/gpu_bundle.sh. --shim runs on the CPU's stand-in for a GPU, where the last two stages mean
# nothing, so it runs only the tests unless told otherwise.
set -euo pipefail
cd "$(dirname "$0")/.."

shim=false
stages=()
for word in "$@"; do
  case $word in
    --shim) shim=true ;;
    tests | sanitizer | bench) stages+=("$word") ;;
    *)
      echo "usage: scripts/gpu.sh [--shim] [tests] [sanitizer] [bench]" >&2
      exit 2
      ;;
  esac
done
if ((${#stages[@]} == 0)); then
  if $shim; then stages=(tests); else stages=(tests sanitizer bench); fi
fi

build=$PWD/build
libraries=${LD_LIBRARY_PATH:-}
if [[ -f bundle.env ]]; then
  # shellcheck source=/dev/null
  source bundle.env
  # The programs look for their data under the path at which they were built.
  ln -sT "$PWD" "${built_at:?}"
  trap 'rm "$built_at"' EXIT
  build=$PWD/${build_folder:?}
  libraries=$PWD/lib${libraries:+:$libraries}:${CUDA_HOME:-/usr/local/cuda}/lib64
fi
module_folder=$build
if $shim; then module_folder=$build/tests/cuda_shim; fi
if [[ ! -f $module_folder/libthreadplan_cuda.so || ! -s $build/tests/device_tests.txt ]]; then
  echo "$module_folder has no CUDA back end or no tests: run scripts/test.sh where nvcc is" >&2
  exit 2
fi
mapfile -t programs <"$build/tests/device_tests.txt"

results=()
failures=0

# run NAME COMMAND...
run() {
  echo "== $1"
  if THREAD_TEST_DEVICE=cuda LD_LIBRARY_PATH=$module_folder${libraries:+:$libraries} "${@:2}"; then
    results+=("passed   $1")
  else
    results+=("FAILED   $1")
    failures=$((failures + 1))
  fi
}

stage_tests() {
  for program in "${programs[@]}"; do run "$program" "$build/tests/$program"; done
}

stage_sanitizer() {
  if ! command -v compute-sanitizer >/dev/null; then
    results+=("skipped  compute-sanitizer, which is not on the PATH")
    return
  fi
  for program in "${programs[@]}"; do
    local tools=(memcheck)
    # The operation tests cover every kernel that has shared memory or barriers.
    if [[ $program == kernels_* ]]; then tools+=(racecheck synccheck); fi
    for tool in "${tools[@]}"; do
      run "$program under $tool" compute-sanitizer --tool "$tool" --target-processes all \
        --error-exitcode 1 "$build/tests/$program"
    done
  done
}

stage_bench() {
  run "bench speed" "$build/thread" bench speed --device cuda
}

for stage in "${stages[@]}"; do "stage_$stage"; done
echo
if $shim; then echo "On the shim, not on a GPU:"; fi
printf '%s\n' "${results[@]}"
((failures == 0))
