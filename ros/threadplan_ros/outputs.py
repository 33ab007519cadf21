"""Plans and findings, as messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from threadplan import Plan, Planner, Robot

from .transforms import rotate

# As on the replay page.
COLOURS = {
    "goal": (0.05, 0.75, 0.3, 0.6),
    "tip": (0.8, 0.08, 0.35, 1.0),
    "backbone": (0.95, 0.43, 0.1, 0.6),
    "unseen": (0.9, 0.0, 0.0, 0.85),
    "camera": (0.08, 0.08, 0.08, 1.0),
}
BALL, LINE, ARROW = 0.03, 0.004, 0.1  # m: a diameter, a width and a length
DRAWN_BACKBONES = 6


def coordinates(robot: Robot) -> list[str]:
    """Named as `thread export` names them."""
    parts = ("kx", "ky", "strain")
    soft = [f"segment{s + 1}_{part}" for s in range(robot.segments) for part in parts]
    return [*robot.joint_names, *soft]


def trajectory_point(
    seconds: float, positions: Sequence[float], velocities: Sequence[float] = ()
) -> JointTrajectoryPoint:
    whole, rest = divmod(round(seconds * 1e9), 10**9)
    return JointTrajectoryPoint(
        positions=positions,
        velocities=velocities,
        time_from_start=Duration(sec=whole, nanosec=rest),
    )


def trajectory(plan: Plan, base: str) -> JointTrajectory:
    configs = plan.configs.astype(float)
    velocities = np.zeros_like(configs)
    velocities[1:-1] = (configs[2:] - configs[:-2]) / (2 * plan.robot.control_period)
    return JointTrajectory(
        header=Header(frame_id=base),
        joint_names=coordinates(plan.robot),
        points=list(map(trajectory_point, plan.time, configs.tolist(), velocities.tolist())),
    )


def _marker(base: str, name: str, kind: int, size: Sequence[float], points: Any) -> Marker:
    return Marker(
        header=Header(frame_id=base),
        ns=name,
        type=kind,
        scale=Vector3(**dict(zip("xyz", size, strict=True))),
        color=ColorRGBA(**dict(zip("rgba", COLOURS[name], strict=True))),
        points=[Point(x=x, y=y, z=z) for x, y, z in np.reshape(points, (-1, 3)).astype(float)],
    )


def markers(planner: Planner, plan: Plan | None, findings: dict[str, Any], base: str) -> Any:
    """They replace all earlier ones."""
    drawn = [Marker(header=Header(frame_id=base), action=Marker.DELETEALL)]
    for name, key in (("goal", "goal"), ("unseen", "unseen_point")):
        if key in findings:
            drawn.append(_marker(base, name, Marker.SPHERE_LIST, [BALL] * 3, findings[key]))
    if (pose := findings.get("camera_pose")) is not None:
        sight = [pose[:3], pose[:3] + rotate(pose[3:], np.array([0, 0, ARROW]))]
        drawn.append(_marker(base, "camera", Marker.ARROW, [2 * LINE, 5 * LINE, 0.0], sight))
    if plan:
        backbones, thin = planner.backbone(plan.configs), [LINE, 0.0, 0.0]
        drawn.append(_marker(base, "tip", Marker.LINE_STRIP, thin, backbones[:, -1]))
        few = backbones[np.linspace(0, len(backbones) - 1, DRAWN_BACKBONES).astype(int)]
        spans = np.stack([few[:, :-1], few[:, 1:]], axis=2)
        drawn.append(_marker(base, "backbone", Marker.LINE_LIST, thin, spans))
    return MarkerArray(markers=drawn)


def _text(finding: Any) -> str:
    if isinstance(finding, str):
        return finding
    if isinstance(finding, bool):
        return str(finding).lower()
    return ",".join(f"{number:.6g}" for number in np.ravel(finding))


def status(name: str, message: str, values: dict[str, Any]) -> DiagnosticStatus:
    """It is an error if the values hold a `reason`."""
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if "reason" in values else DiagnosticStatus.OK,
        name=name,
        message=message,
        values=[KeyValue(key=key, value=_text(value)) for key, value in values.items()],
    )
