#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'As root: installs the wheel of dist/ in a bare Debian with only Python, and uses it.' "$@"

install_packages mmdebstrap
# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1
mmdebstrap --quiet --variant=minbase --include=python3-venv,ca-certificates \
  --customize-hook='copy-in dist tests/install/use_package.py /opt' \
  --customize-hook='upload /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt' \
  --customize-hook='chroot "$1" env -i PATH=/opt/venv/bin:/usr/bin HOME=/opt \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt bash -euc "
      cd /opt
      if command -v cc; then exit 1; fi
      python3 -m venv venv
      time { pip install --quiet dist/*.whl; thread demo; }
      test -s demo.html
      python use_package.py"' \
  "${THREAD_RELEASE:-bookworm}" /dev/null
say 'The wheel works'
