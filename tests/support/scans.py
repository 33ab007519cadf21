"""Scans written by another program, and a model of ur5-soft2 that shares no code with ours."""

import h5py
import numpy as np
from plyfile import PlyData, PlyElement

HOME = [-0.456, -1.982, 1.992, -0.01, 1.114, 0.0]
DH = [  # d, a, alpha
    (0.089159, 0, np.pi / 2),
    (0, -0.425, 0),
    (0, -0.39225, 0),
    (0.10915, 0, np.pi / 2),
    (0.09465, 0, -np.pi / 2),
    (0.0823, 0, 0),
]
RADII = [0.06, 0.06, 0.055, 0.055, 0.04, 0.04, 0.04, 0.04, 0.019, 0.019]
LENGTHS = [0.089159, 0.13585, 0.425, 0.1197, 0.39225, 0.093, 0.09465, 0.0823, 0.15, 0.15]
ARCS = np.concatenate([[0], np.cumsum(LENGTHS)])


def wall(holes=(), pitch=0.004, y=(-0.45, 0.45), z=(0.05, 0.7), bore=0.02):
    """The face at x = 0.8 on a grid, less holes (y, z, diameter[, bore]), with their sides."""
    ys, zs = (grid.ravel() for grid in np.meshgrid(np.arange(*y, pitch), np.arange(*z, pitch)))
    face = np.column_stack([np.full(len(ys), 0.8), ys, zs])
    sides = []
    for hole_y, hole_z, diameter, *own_bore in holes:
        face = face[np.hypot(face[:, 1] - hole_y, face[:, 2] - hole_z) >= diameter / 2]
        angles = np.arange(0, 2 * np.pi, 2 * pitch / diameter)
        ring = np.column_stack([0 * angles, np.cos(angles), np.sin(angles)]) * diameter / 2
        for depth in np.arange(0, (own_bore or [bore])[0] + 1e-9, pitch):
            sides.append(ring + np.array([0.8 + depth, hole_y, hole_z]))
    return np.concatenate([face, *sides])


def write_ply(path, points, **options):
    vertices = np.ascontiguousarray(points, "f4").view([(axis, "f4") for axis in "xyz"]).ravel()
    PlyData([PlyElement.describe(vertices, "vertex")], **options).write(path)
    return path


def arc(soft, length):
    """The frame at the end of `length` of a segment at rest, or one for each of several."""
    curvature = max(np.hypot(soft[0], soft[1]), 1e-12)
    angle = curvature * np.asarray(length)[..., None, None] * (1 + soft[2])
    x, y = soft[0] / curvature, soft[1] / curvature
    axis = np.array([[0, 0, x], [0, 0, y], [-x, -y, 0]])
    fold = 2 * np.sin(angle / 2) ** 2
    frame = np.tile(np.eye(4), np.shape(angle))
    frame[..., :3, :3] += np.sin(angle) * axis + fold * (axis @ axis)
    frame[..., :3, 3:] = np.concatenate([fold * x, fold * y, np.sin(angle)], -2) / curvature
    return frame


def body(joints, soft, count=64):
    """Evenly spaced points of the centre line, and their radii."""
    frames = [np.diag([-1.0, -1, 1, 1])]
    for q, (d, a, alpha) in zip(joints, DH, strict=True):
        c, s, ca, sa = np.cos(q), np.sin(q), np.cos(alpha), np.sin(alpha)
        link = [
            [c, -s * ca, s * sa, a * c],
            [s, c * ca, -c * sa, a * s],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
        frames.append(frames[-1] @ link)
    o, n = [frame[:3, 3] for frame in frames], frames[1][:3, 2]
    offsets = [o[1] + 0.13585 * n, o[2] + 0.13585 * n, o[2] + 0.01615 * n, o[3] + 0.01615 * n]
    nodes = np.array([o[0], o[1], *offsets, o[4], o[5], o[6]])
    along = np.linspace(0, ARCS[-1], count)
    pieces = np.minimum(np.searchsorted(ARCS, along, side="right") - 1, 9)
    points = np.column_stack([np.interp(along, ARCS[:9], nodes[:, k]) for k in range(3)])
    bases = [frames[6], frames[6] @ arc(soft[0], 0.15)]
    for segment, base in enumerate(bases):
        own = pieces == 8 + segment
        points[own] = (base @ arc(soft[segment], along[own] - ARCS[8 + segment]))[:, :3, 3]
    return points, np.take(RADII, pieces)


def read(path):
    with h5py.File(path) as file:
        arrays = {name: item[()] for name, item in file.items() if isinstance(item, h5py.Dataset)}
        return arrays | dict(file.attrs)


def swept_body(plan):
    """Points 2 mm apart at every frame and half-way between frames, and their radii."""
    joints, soft = plan["joints"].astype(float), plan["soft"].astype(float)
    halves = zip((joints[1:] + joints[:-1]) / 2, (soft[1:] + soft[:-1]) / 2, strict=True)
    bodies = [body(*config, 867) for config in [*zip(joints, soft, strict=True), *halves]]
    return tuple(np.concatenate(part) for part in zip(*bodies, strict=True))


def wall_clearance(plan, holes):
    """From the swept body to an endless wall from x = 0.8 to 0.82."""
    points, radii = swept_body(plan)
    off = np.maximum(np.abs(points[:, 0] - 0.81) - 0.01, 0)
    inside = [size / 2 - np.hypot(points[:, 1] - y, points[:, 2] - z) for y, z, size, *_ in holes]
    return np.min(np.hypot(off, np.maximum(np.max(inside, axis=0), 0)) - radii)


def straight_tip(joints):
    """The pose [4, 4] of a straight soft arm's end."""
    pose = np.diag([-1.0, -1, 1, 1])
    for angle, (d, a, alpha) in zip(joints, DH, strict=True):
        c, s, ca, sa = np.cos(angle), np.sin(angle), np.cos(alpha), np.sin(alpha)
        pose = pose @ [
            [c, -s * ca, s * sa, a * c],
            [s, c * ca, -c * sa, a * s],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    pose[:3, 3] += 0.3 * pose[:3, 2]
    return pose
