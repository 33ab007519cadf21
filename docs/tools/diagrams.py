"""The two drawings of the page of concepts, as SVG. Places are in pixels, as x + yj with y down."""

import cmath
import itertools
import math
from collections.abc import Iterable

import numpy as np

INK, RIGID, SOFT = "#1f2937", "#9ca3af", ("#e8680f", "#f5a031")
FREE, HIDDEN, CELL = "#ffffff", "#cdb8e6", "#cfe8cb"


def picture(width: int, height: int, parts: Iterable[str]) -> str:
    style = 'font-family="sans-serif" font-size="15" text-anchor="middle" stroke-linejoin="round"'
    size = f'viewBox="0 0 {width} {height}" width="{width}"'
    paper = f'<rect width="{width}" height="{height}" fill="#fff"/>'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([start, paper, *parts, "</svg>\n"])


def listed(points: Iterable[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def line(points: Iterable[complex], colour: str, width: float, cap: str = "round") -> str:
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-linecap="{cap}"'
    return f'<polyline points="{listed(points)}" fill="none" {stroke}/>'


def area(points: Iterable[complex], colour: str) -> str:
    return f'<polygon points="{listed(points)}" fill="{colour}"/>'


def disc(centre: complex, radius: float, colour: str) -> str:
    return f'<circle cx="{centre.real:.0f}" cy="{centre.imag:.0f}" r="{radius}" fill="{colour}"/>'


def label(text: str, at: complex, target: complex | None = None, bold: bool = False) -> str:
    weight = ' font-weight="bold" font-size="18"' if bold else ""
    words = f'<text x="{at.real:.0f}" y="{at.imag:.0f}" fill="{INK}"{weight}>{text}</text>'
    if target is None:
        return words
    return words + line([at + (7j if target.imag > at.imag else -17j), target], INK, 1)


def arc(start: complex, heading: float, turn: float, length: float) -> list[complex]:
    steps = [cmath.rect(length / 20, heading + turn * (i + 0.5) / 20) for i in range(20)]
    return list(itertools.accumulate(steps, initial=start))


def arm() -> str:
    rigid = [110 + 265j, 110 + 215j, 190 + 70j, 340 + 140j, 410 + 140j]
    first = arc(rigid[-1], 0, 0.7, 130)
    second = arc(first[-1], 0.7, -1.7, 130)
    middle = np.array(rigid + first[1:] + second[1:])
    along = np.append(0, np.cumsum(abs(np.diff(middle))))
    backbone = np.interp(np.linspace(0, along[-1], 64), along, middle)
    parts = [line(first, SOFT[0], 20, "butt"), line(second, SOFT[1], 20, "butt")]
    parts += [line(rigid, RIGID, 34, "butt"), line([50 + 265j, 170 + 265j], INK, 3)]
    parts += [disc(joint, 23, "#c3c9d2") for joint in rigid[1:4]]
    parts += [disc(point, 2.2, INK) for point in backbone]
    parts += [label("base", 110 + 287j), label("joint", 110 + 45j, 170 + 62j)]
    parts += [label("mount", 410 + 85j, 410 + 122j), label("tip", 690 + 120j, second[-1])]
    parts += [label("backbone", 250 + 190j, backbone[23])]
    parts += [label("segment 1", 440 + 235j, first[10] + 10j)]
    parts += [label("segment 2", 600 + 260j, second[10] + 10j)]
    parts += [label("Rigid arm", 300 + 35j, bold=True), label("Soft arm", 550 + 35j, bold=True)]
    return picture(760, 300, parts)


def map_states() -> str:
    camera, base, back = 240 + 200j, 105 + 200j, 730

    def on_ray(through: complex, x: float = back) -> complex:
        return camera + (through - camera) * (x - camera.real) / (through.real - camera.real)

    # Surfaces that face the camera: a box in the cell, and a wall on each side of its hole.
    faces = [(295 + 222j, 295 + 242j), (480 + 90j, 480 + 180j), (480 + 220j, 480 + 280j)]
    edges = [camera + cmath.rect(1, math.radians(angle)) for angle in (-42, 42)]
    parts = [area([0, 760, 760 + 400j, 400j], HIDDEN), disc(base, 235, CELL)]
    parts += [area([camera, *map(on_ray, edges)], FREE)]
    rays = [camera + cmath.rect(1, math.radians(angle)) for angle in range(-39, 40, 3)]
    parts += [line([camera, on_ray(ray)], "#c9d3df", 1) for ray in rays]
    parts += [area([top, bottom, on_ray(bottom), on_ray(top)], HIDDEN) for top, bottom in faces]
    ends = [edges[0], faces[1][0], faces[1][1], faces[2][0], faces[2][1], faces[0][0]]
    faces += [(on_ray(ends[i]), on_ray(ends[i + 1])) for i in range(0, len(ends), 2)]
    parts += [line(face, INK, 7, "butt") for face in faces]
    parts += [line([base, 190 + 200j], RIGID, 22), disc(base, 24, RIGID)]
    parts += [line([200 + 200j, camera], SOFT[0], 10, "butt"), disc(camera, 6, INK)]
    parts += [label("robot", base + 48j), label("camera", 215 + 160j, camera - 7j)]
    parts += [label("The cell", 130 + 90j, bold=True), label("Free", 395 + 165j, bold=True)]
    parts += [label("Hidden", 620 + 120j, bold=True), label("Hidden", 340 + 36j, bold=True)]
    parts += [label("Solid", 560 + 265j, bold=True), line([533 + 259j, 485 + 259j], INK, 1)]
    parts += [label("opening", 515 + 205j), label("frontier", 660 + 290j, on_ray(faces[2][0], 660))]
    return picture(760, 400, parts)
