#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'Installs what is missing and builds build/thread and the library.' "$@"

install_build_packages
configure build
build build thread threadplan cuda_if_found mpi_if_found g1_if_found
