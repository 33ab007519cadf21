"""Chooses the images and clouds of a bag that show the scene, and places each by its TF."""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader

from threadplan_ros import sensor_messages as sensors
from threadplan_ros.joints import Joints
from threadplan_ros.transforms import (
    USUAL_BASE,
    PlacementError,
    Pose,
    Transforms,
    frame_name,
    separation,
    stamp_of,
)
from threadplan_ros.views import View, camera_topic, write_view, write_views_file

TF_TYPES = {"tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"}
JOINT_STATE = "sensor_msgs/msg/JointState"
MOST_VIEWS = 128
# A camera that has moved or turned by less than these shows nothing new. m and rad
SAME_PLACE, SAME_AIM = 0.02, 0.05
AT_REST = 0.005  # m/s, with a radian counted as a metre


class BagError(Exception):
    """The bag cannot give a scene, and the message says what would mend that."""


@dataclass
class Capture:
    topic: str
    number: int  # among its topic's messages
    frame: str
    stamp: int
    pose: Pose = field(default_factory=lambda: np.zeros(7))


@dataclass
class Contents:
    """All of a bag but its pixels and points."""

    transforms: Transforms = field(default_factory=Transforms)
    captures: dict[str, list[Capture]] = field(default_factory=lambda: defaultdict(list))
    cameras: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    joints: Joints = field(default_factory=Joints)


def choose_topics(bag: AnyReader, named: list[str]) -> list[Any]:
    """The connections of those that are named, or else of all that show depth."""
    offered = [link for link in bag.connections if link.msgtype in sensors.TYPES and link.msgcount]
    listed = ", ".join(sorted({link.topic for link in offered})) or "none"
    for name in named:
        if not any(frame_name(link.topic) == frame_name(name) for link in offered):
            raise BagError(f"it has no images or clouds on {name}; its topics of those: {listed}")
    if named:
        return [link for link in offered if frame_name(link.topic) in map(frame_name, named)]
    chosen = []
    for link in offered:
        first = bag.deserialize(next(bag.messages([link]))[2], link.msgtype)
        if sensors.shows_depth(link.topic, link.msgtype, first):
            chosen.append(link)
    if not chosen:
        raise BagError(
            "it has no cloud, and no image of depths on a topic with 'depth' in its name; give "
            f"--topics if one of its images is one: {listed}"
        )
    return chosen


def survey(bag: AnyReader, chosen: list[Any]) -> Contents:
    contents = Contents()
    counts: dict[str, int] = defaultdict(int)
    others = {*TF_TYPES, JOINT_STATE, sensors.CAMERA_INFO}
    links = chosen + [link for link in bag.connections if link.msgtype in others]
    for link, _, data in bag.messages(links):
        message: Any = bag.deserialize(data, link.msgtype)
        topic = link.topic
        if link.msgtype in TF_TYPES:
            for transform in message.transforms:
                contents.transforms.add(transform, static=topic.endswith("tf_static"))
        elif link.msgtype == sensors.CAMERA_INFO:
            contents.cameras[topic].append(message)
        elif link.msgtype == JOINT_STATE:
            contents.joints.add(message)
        elif not sensors.is_empty(link.msgtype, message):
            frame, stamp = frame_name(message.header.frame_id), stamp_of(message.header)
            contents.captures[topic].append(Capture(topic, counts[topic], frame, stamp))
        counts[topic] += 1
    if not contents.captures:
        raise BagError("its images and clouds are all empty")
    return contents


def sensor_frames(contents: Contents) -> set[str]:
    return {seen.frame for run in contents.captures.values() for seen in run}


def only_frame(contents: Contents) -> str:
    """The one that a pose from the user is of."""
    frames = sorted(sensor_frames(contents))
    if len(frames) > 1:
        raise BagError(f"--pose places one frame, and it has {', '.join(frames)}; give --topics")
    return frames[0]


def choose_base(contents: Contents, named: str) -> str:
    """On a mobile robot `base_link` is the vehicle's, and the arm's base is fixed to that."""
    transforms = contents.transforms
    frames = transforms.frames | sensor_frames(contents)
    base = frame_name(named or USUAL_BASE)
    if base not in frames:
        hint = "give --base-frame" if transforms.frames else "record its TF too, or give --pose"
        listed = sorted(frames, key=lambda frame: (len(transforms.lineage(frame)), frame))
        raise BagError(f"it has no frame {base}; {hint}. From the root: {', '.join(listed)}")
    for frame in [] if named else sorted(frames - {base}):
        if re.search(r"(base_link|link_?0)$", frame) and transforms.are_fixed(base, frame):
            raise BagError(f"either {base} or {frame} may be the arm's base; give --base-frame")
    return base


def place(captures: list[Capture], transforms: Transforms, base: str) -> list[Capture]:
    """Those that TF places, in the order of their capture. A bag's ends often lack some TF."""
    placed, fault = [], None
    for capture in sorted(captures, key=lambda capture: capture.stamp):
        try:
            capture.pose = transforms.pose(base, capture.frame, capture.stamp)
            placed.append(capture)
        except PlacementError as error:
            fault = error
    if not placed:
        raise BagError(
            f"nothing on {captures[0].topic} can be placed, so choose others with --topics; at its "
            f"last message, {fault}"
        )
    return placed


def thin(captures: list[Capture], most: int) -> list[Capture]:
    """One for each place of the sensor: the latest that it took at rest, or else the slowest.

    In motion, any error in an image's time stamp is an error in its pose.
    """
    poses = np.array([capture.pose for capture in captures])
    seconds = np.diff([capture.stamp for capture in captures]) / 1e9
    moves = [float(sum(separation(a, b))) for a, b in itertools.pairwise(poses)]
    steps = np.concatenate([[0], moves / np.maximum(seconds, 1e-9), [0]])
    speeds = np.maximum(np.maximum(steps[:-1], steps[1:]), AT_REST)
    order = sorted(range(len(captures)), key=lambda i: (speeds[i], -i))
    spacing = 1.0
    while True:
        kept: list[int] = []
        covered = np.zeros(len(captures), bool)
        for i in order:
            if len(kept) <= most and not covered[i]:
                kept.append(i)
                distances, angles = separation(poses, poses[i])
                covered |= (distances < spacing * SAME_PLACE) & (angles < spacing * SAME_AIM)
        if len(kept) <= most:
            return [captures[i] for i in sorted(kept)]
        spacing *= 1.25


def camera_of(capture: Capture, cameras: dict[str, list[Any]]) -> Any:
    """The CameraInfo beside the image's topic, or else the only one of its frame."""
    beside = camera_topic(capture.topic)
    topics = [topic for topic in cameras if frame_name(topic) == frame_name(beside)] or [
        topic
        for topic, infos in cameras.items()
        if frame_name(infos[0].header.frame_id) == capture.frame
    ]
    if len(topics) != 1:
        raise BagError(f"the intrinsics of {capture.topic} are unknown; record {beside} too")
    return min(cameras[topics[0]], key=lambda info: abs(stamp_of(info.header) - capture.stamp))


def view_of(
    capture: Capture, kind: str, message: Any, contents: Contents, names: list[str]
) -> View:
    view = View(capture.topic, kind, message, capture.pose)
    if kind != sensors.CLOUD:
        view.camera = camera_of(capture, contents.cameras)
    if not contents.joints.lacks(names):
        with contextlib.suppress(PlacementError):
            view.config = contents.joints.at(names, capture.stamp)
    return view


def messages_of(bag: AnyReader, links: list[Any], kept: list[Capture]) -> Iterator[Any]:
    """Each one's place among those that are kept, its type and its message."""
    wanted = {(capture.topic, capture.number): place for place, capture in enumerate(kept)}
    counts: dict[str, int] = defaultdict(int)
    for link, _, data in bag.messages(links):
        at = wanted.get((link.topic, counts[link.topic]))
        counts[link.topic] += 1
        if at is not None:
            yield at, link.msgtype, bag.deserialize(data, link.msgtype)


def unpack(bag: AnyReader, request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Writes views.yaml and its files, and returns what was found."""
    links = choose_topics(bag, [name.strip() for name in request["topics"].split(",") if name])
    contents = survey(bag, links)
    base = (
        only_frame(contents) if request["posed"] else choose_base(contents, request["base_frame"])
    )
    runs = [place(run, contents.transforms, base) for run in contents.captures.values()]
    kept = [seen for run in runs for seen in thin(run, max(MOST_VIEWS // len(runs), 1))]
    kept.sort(key=lambda capture: capture.stamp)
    views: list[Any] = [None] * len(kept)
    for at, kind, message in messages_of(bag, links, kept):
        view = view_of(kept[at], kind, message, contents, request["coordinates"])
        try:
            views[at] = write_view(view, at + 1, request["joint_count"], folder)
        except sensors.MessageError as error:
            raise BagError(f"message {kept[at].number + 1} of {view.topic}: {error}") from None
    write_views_file(views, folder)
    return {
        "base_frame": base,
        "topics": ",".join(contents.captures),
        "views": len(views),
        "unplaced": sum(map(len, contents.captures.values())) - sum(map(len, runs)),
    }
