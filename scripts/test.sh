#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Runs every test in a release build, then all but the longest under ASan and UBSan.' "$@"

# run_tests FOLDER [CTEST_FLAG...]
run_tests() {
  build "$1"
  # Tests share the cores, so their idle threads must not spin.
  OMP_WAIT_POLICY=passive ctest --test-dir "$@" --parallel "$jobs" --output-on-failure \
    --no-tests=error --timeout 600
  # CTest calls a program passed though some of its tests were skipped.
  grep -hE '^SKIPPED|^\[  SKIPPED \] [a-z]' "$1/Testing/Temporary/LastTest.log" | sort -u || true
}

install_build_packages "${test_packages[@]}"
install_python_packages tests/requirements.txt
configure build -DTP_TESTS=ON
configure build-sanitize -DTP_TESTS=ON -DTP_SANITIZE=ON
# Many tests wait on clocks, and this takes the time that they leave.
in_background sanitized nice cmake --build build-sanitize --parallel "$jobs"
run_tests build
finish sanitized
run_tests build-sanitize --label-exclude long
