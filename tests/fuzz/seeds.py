"""Writes a few good files of each kind, for the fuzzer to start from."""

import io
import struct
import sys
from pathlib import Path

import numpy as np

POINTS = np.arange(18, dtype="<f4").reshape(6, 3) / 7
ROWS = "".join(f"{x:g} {y:g} {z:.3e}\n" for x, y, z in POINTS).encode()
PLY = (
    "ply\nformat {} 1.0\ncomment view first 0 count 6 origin 0 0 1\ncomment deviation 0.01\n"
    "element vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
)
PCD = (
    "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 3\nHEIGHT 2\n"
    "VIEWPOINT 0 0 1 1 0 0 0\nPOINTS 6\nDATA {}\n"
)
PACKED = b"".join(b"\x17" + column.tobytes() for column in POINTS.T)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


SEEDS = {
    "ply": [
        PLY.format("ascii").encode() + ROWS + b"3 0 1 2\n",
        PLY.format("binary_little_endian").encode()
        + POINTS.tobytes()
        + struct.pack("<B3i", 3, 0, 1, 2),
    ],
    "pcd": [
        PCD.format("ascii").encode() + ROWS,
        PCD.format("binary").encode() + POINTS.tobytes(),
        PCD.format("binary_compressed").encode() + struct.pack("<II", len(PACKED), 72) + PACKED,
    ],
    "npy": [
        npy(POINTS),
        npy(POINTS.reshape(2, 3, 3).astype(">f8")),
        npy(np.asfortranarray(POINTS).astype("i2")),
    ],
    "text": [
        ROWS,
        b'\xef\xbb\xbfA scan\r\nid;"X (m)";Y;Z\r\n1;0,5;1;2\r\n;;;\r\n',
        b"//X,Y,Z\n1,2,3\n# end",
    ],
    "views": [
        b"units: mm\ncamera_info: c.yaml\nviews:\n- {file: a.png, image: b.png, from_sensor: true,"
        b" pose: [0, 0, 0, 0, 0, 0, 1], joints: [0, 0, 0, 0, 0, 0], soft: [[0, 0, 0], [0, 0, 0]]}",
        b"image_width: 4\nimage_height: 3\ncamera_matrix: {data: [9, 0, 2, 0, 9, 1, 0, 0, 1]}\n"
        b"distortion_model: plumb_bob\nD: [0.1, 0, 0, 0, 0]\n---\n",
    ],
    "words": [
        b"a ab's\0"
        b'{"<|startoftext|>": 1, "<|endoftext|>": 2, "a</w>": 3, "ab</w>": 4, "\'s</w>": 5}\0'
        b"#\na b</w>\n' s</w>\n"
    ],
}

for number, seed in enumerate(SEEDS[sys.argv[1]]):
    Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
