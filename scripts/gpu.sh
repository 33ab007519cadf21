#!/usr/bin/env bash
# Times the GPU beside the CPU and tests it, the most valuable first, and stops by a deadline.
# It builds nothing and needs no network, so it works in a bundle from scripts/gpu_bundle.sh too.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
Usage: scripts/gpu.sh [--seconds N] [--output FOLDER] [--shim] [STAGE...]

  STAGE      tune, bench, tests, training or sanitizer (default: all, in that order)
  --seconds  the time for everything (default: 570)
  --output   for summary.txt and each run's log (default: out/gpu)
  --shim     run on the CPU's stand-in for a GPU, and by default only the tests
TEXT
  exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
output=$root/out/gpu
deadline=570
shim=false
stages=()
while (($#)); do
  case $1 in
    --seconds)
      [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || usage
      deadline=$2
      shift
      ;;
    --output)
      [[ ${2:-} ]] || usage
      output=$(realpath -m "$2")
      shift
      ;;
    --shim) shim=true ;;
    tune | bench | tests | training | sanitizer) stages+=("$1") ;;
    *) usage ;;
  esac
  shift
done
if ((${#stages[@]} == 0)); then
  if $shim; then stages=(tests); else stages=(tune bench tests training sanitizer); fi
fi

cd "$root"
build=$root/build
libraries=${LD_LIBRARY_PATH:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export THREAD_DATA=$root
# A bundle brings its libraries, and has left the paths at which it was built.
if [[ -d lib ]]; then
  libraries=$build:$root/lib${libraries:+:$libraries}:${CUDA_HOME:-/usr/local/cuda}/lib64
fi
module_folder=$build
if $shim; then
  module_folder=$build/tests/cuda_shim
  export XDG_CACHE_HOME=$scratch
fi
if [[ ! -f $module_folder/libthreadplan_cuda.so || ! -s $build/tests/device_tests.txt ]]; then
  echo "$module_folder has no CUDA back end or no tests: run scripts/test.sh where nvcc is" >&2
  exit 2
fi
mapfile -t programs <"$build/tests/device_tests.txt"

mkdir -p "$output"
summary=$output/summary.txt
if $shim; then echo 'On the shim, and not on a GPU'; else nvidia-smi -L || true; fi >"$summary"
failures=0

# record OUTCOME TEXT
record() {
  printf '%-10s %s\n' "$1" "$2" | tee -a "$summary"
  if [[ $1 == FAILED || $1 == 'TIMED OUT' ]]; then failures=$((failures + 1)); fi
}

# run NAME SECONDS COMMAND...
# A run that the deadline cuts short is no failure, but one that passes its own limit is.
run() {
  local name=$1 limit=$2 began=$SECONDS late='TIMED OUT' code=0 outcome=FAILED
  local log=$output/${name// /-}.log
  if ((deadline - began < limit)); then limit=$((deadline - began)) late='cut short'; fi
  if ((limit < 1)); then
    record 'not run' "$name"
    return
  fi
  echo "== $name"
  timeout --kill-after=5 "$limit" env THREAD_TEST_DEVICE=cuda \
    LD_LIBRARY_PATH="$module_folder${libraries:+:$libraries}" stdbuf -oL "${@:3}" </dev/null 2>&1 |
    tee "$log" || code=$?
  if ((code == 0)); then outcome=passed; fi
  if ((code == 0)) && grep -q '^\[  SKIPPED \]' "$log"; then outcome='in part'; fi
  if ((code == 77)); then outcome=skipped; fi
  if ((code != 0 && SECONDS - began >= limit)); then outcome=$late; fi
  record "$outcome" "$name ($((SECONDS - began)) s)"
}

stage_tune() {
  run tune 60 "$build/thread" tune
  if grep -qs 'the GPU differs' "$output/tune.log"; then record FAILED 'the same answers as the CPU'; fi
}

# compare NAME SECONDS ARGUMENT...
compare() {
  for device in cuda cpu; do run "$1 on $device" "$2" "$build/thread" "${@:3}" --device "$device"; done
}

stage_bench() {
  compare planning 45 bench speed --alone --only plans,batch --scenes 10
  compare networks 45 bench speed --alone --only steps,training,neighbours
  compare sac 15 bench sac --seconds 1
}

stage_tests() {
  local limit=30
  if $shim; then limit=300; fi
  for program in "${programs[@]}"; do run "$program" "$limit" "$build/tests/$program"; done
}

stage_training() {
  run 'training full' 90 "$build/thread" train planner --config full --count 1000 --steps 2000 \
    --device cuda -o "$scratch/full.h5"
}

stage_sanitizer() {
  if ! command -v compute-sanitizer >/dev/null; then
    record skipped 'compute-sanitizer, which is not on the PATH'
    return
  fi
  # Some tests make calls fail on purpose, and the back end checks every call itself.
  for tool in memcheck racecheck synccheck; do
    for program in "${programs[@]}"; do
      # The operation tests cover every kernel that has shared memory or barriers.
      if [[ $tool != memcheck && $program != kernels_* ]]; then continue; fi
      run "$program under $tool" 90 compute-sanitizer --tool "$tool" --target-processes all \
        --report-api-errors no --error-exitcode 1 "$build/tests/$program"
    done
  done
}

for stage in "${stages[@]}"; do "stage_$stage"; done
echo
cat "$summary"
((failures == 0))
