#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags "Installs rclpy and colcon from PyPI in .deps/ros, for the tests of the ROS 2 node." "$@"

# These wheels restart any Python that has them, to set its library path, so they are kept apart.
lists=(tests/ros/requirements.txt tests/requirements.txt)
cat "${lists[@]}" | cmp -s - .deps/ros/ready && exit 0
say "Python packages to install in .deps/ros (about 400 MB): $(xargs <"${lists[0]}")"
python3 -m venv --clear .deps/ros
.deps/ros/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
  -r "${lists[0]}" -c "${lists[1]}" h5py pillow plyfile pytest trimesh >&2
cat "${lists[@]}" >.deps/ros/ready
