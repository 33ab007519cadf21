"""A tree of frames through time, as ROS's TF publishes it."""

import bisect
from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pose: TypeAlias = NDArray[np.float64]  # x, y, z, qx, qy, qz, qw
USUAL_BASE = "base_link"
IDENTITY = np.array([0, 0, 0, 0, 0, 0, 1.0])
# Between two readings that are farther apart than this, a frame that moved could be anywhere. ns
LONGEST_GAP = 250_000_000
# Two readings that differ by less than this show no motion. m and rad
STILL = 1e-3


class PlacementError(Exception):
    """Something cannot be placed, and the message says why."""


def stamp_of(header: Any) -> int:
    """In nanoseconds."""
    return int(header.stamp.sec) * 1_000_000_000 + int(header.stamp.nanosec)


def frame_name(name: str) -> str:
    """ROS 1 allows a slash before a frame's name, which means nothing."""
    return name.removeprefix("/")


def pose_of(at: Any, turn: Any) -> Pose | None:
    """From a message's position and quaternion, if those are a pose."""
    pose = np.array([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w], float)
    length = np.linalg.norm(pose[3:])
    if not (np.isfinite(pose).all() and abs(length - 1) <= 0.01):
        return None
    pose[3:] /= length
    return pose


def rotate(quaternion: Pose, point: Pose) -> Pose:
    twice = 2 * np.cross(quaternion[:3], point)
    return point + quaternion[3] * twice + np.cross(quaternion[:3], twice)


def compose(outer: Pose, inner: Pose) -> Pose:
    u, a, v, b = outer[3:6], outer[6], inner[3:6], inner[6]
    origin = outer[:3] + rotate(outer[3:], inner[:3])
    return np.concatenate([origin, a * v + b * u + np.cross(u, v), [a * b - u @ v]])


def invert(pose: Pose) -> Pose:
    back = pose[3:] * [-1, -1, -1, 1]
    return np.concatenate([-rotate(back, pose[:3]), back])


def separation(poses: Pose, other: Pose) -> tuple[Pose, Pose]:
    """The distance and the angle from one pose, or from each of [N, 7], to another."""
    cosine = np.minimum(np.abs(poses[..., 3:] @ other[3:]), 1)
    return np.linalg.norm(poses[..., :3] - other[:3], axis=-1), 2 * np.arccos(cosine)


def interpolate(first: Pose, last: Pose, share: float) -> Pose:
    """Along a line, and at an even rate of turn."""
    end = last[3:] if first[3:] @ last[3:] >= 0 else -last[3:]
    half = float(separation(first, last)[1]) / 2
    weights = [part * np.sinc(part * half / np.pi) for part in (1 - share, share)]
    turn = weights[0] * first[3:] + weights[1] * end
    return np.concatenate([first[:3] + share * (last - first)[:3], turn / np.linalg.norm(turn)])


def bracket(stamps: list[int], stamp: int, what: str) -> tuple[int, int, float]:
    """The readings before and after a moment, and its share of the way between them."""
    after = bisect.bisect_left(stamps, stamp)
    if after < len(stamps) and stamps[after] == stamp:
        return after, after, 0
    if after == 0:
        raise PlacementError(f"{what} begins {(stamps[0] - stamp) / 1e9:.3f} s later")
    if after == len(stamps):
        raise PlacementError(f"{what} ended {(stamp - stamps[-1]) / 1e9:.3f} s earlier")
    return after - 1, after, (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])


def forget_before(stamp: int, stamps: list[int], readings: list[Any]) -> None:
    """Keeps the last reading before that moment too, so that a stale series is known for one."""
    count = max(bisect.bisect(stamps, stamp) - 1, 0)
    del stamps[:count], readings[:count]


class Transforms:
    """Each frame's pose in its parent. None is ever extrapolated."""

    def __init__(self) -> None:
        self.static: dict[str, tuple[str, Pose]] = {}
        self.stamps: dict[str, list[int]] = defaultdict(list)
        self.readings: dict[str, list[tuple[str, Pose]]] = defaultdict(list)
        self.frames: set[str] = set()

    def add(self, message: Any, static: bool) -> None:
        """Takes a geometry_msgs/TransformStamped. As in TF, one that is no pose is passed over."""
        pose = pose_of(message.transform.translation, message.transform.rotation)
        if pose is None:
            return
        parent, child = frame_name(message.header.frame_id), frame_name(message.child_frame_id)
        self.frames |= {parent, child}
        if static:
            self.static[child] = parent, pose
            return
        place = bisect.bisect(self.stamps[child], stamp_of(message.header))
        self.stamps[child].insert(place, stamp_of(message.header))
        self.readings[child].insert(place, (parent, pose))

    def forget(self, before: int) -> None:
        for frame, stamps in self.stamps.items():
            forget_before(before, stamps, self.readings[frame])

    def _parent(self, frame: str) -> str | None:
        if frame in self.static and frame in self.readings:
            raise PlacementError(f"both /tf and /tf_static give the pose of {frame}")
        if frame in self.static:
            return self.static[frame][0]
        return self.readings[frame][-1][0] if frame in self.readings else None

    def lineage(self, frame: str) -> list[str]:
        line = [frame]
        while (parent := self._parent(line[-1])) is not None:
            if parent in line:
                raise PlacementError(f"TF has a loop through {parent}")
            line.append(parent)
        return line

    def _ways_up(self, base: str, frame: str) -> tuple[list[str], list[str]]:
        """The frames from each up to, and without, the nearest that both descend from."""
        lines = self.lineage(base), self.lineage(frame)
        shared = set(lines[0]) & set(lines[1])
        if not shared:
            raise PlacementError(f"TF does not join {frame or 'its unnamed frame'} to {base}")
        return lines[0][: -len(shared)], lines[1][: -len(shared)]

    def _in_parent(self, frame: str, stamp: int) -> Pose:
        if frame in self.static:
            return self.static[frame][1]
        stamps, readings = self.stamps[frame], self.readings[frame]
        before, after, share = bracket(stamps, stamp, f"the transform of {frame}")
        (parent, first), (later_parent, last) = readings[before], readings[after]
        if not parent == later_parent == readings[-1][0]:
            raise PlacementError(f"TF gives {frame} more than one parent")
        gap = stamps[after] - stamps[before]
        if gap > LONGEST_GAP and max(map(float, separation(first, last))) > STILL:
            raise PlacementError(f"{frame} moved in a gap of {gap / 1e9:.2f} s in its transform")
        return interpolate(first, last, share)

    def pose(self, base: str, frame: str, stamp: int) -> Pose:
        """Of `frame` in `base`."""
        ends = []
        for way in self._ways_up(base, frame):
            pose = IDENTITY
            for link in way:
                pose = compose(self._in_parent(link, stamp), pose)
            ends.append(pose)
        return compose(invert(ends[0]), ends[1])

    def ends(self, base: str, frame: str) -> dict[str, int]:
        """When each moving frame between the two was last heard of."""
        links = [link for way in self._ways_up(base, frame) for link in way]
        return {link: self.stamps[link][-1] for link in links if link not in self.static}

    def are_fixed(self, base: str, frame: str) -> bool:
        """Whether static transforms alone join them."""
        try:
            return not self.ends(base, frame)
        except PlacementError:
            return False
