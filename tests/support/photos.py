"""Images of a wall with one hole, and small ONNX graphs that stand in for pretrained ones.

A photograph's red is its inverse depth, its green the wall's texture, and its blue marks the hole.
"""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import yaml
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

HOLE = np.array([0.8, 0.06, 0.41])
RADIUS = 0.05
WIDTH, HEIGHT, FOCAL = 320, 240, 200.0
AHEAD = [-0.5, 0.5, -0.5, 0.5]  # the optical frame that looks along the base's x
CAMERA = {
    "image_width": WIDTH,
    "image_height": HEIGHT,
    "camera_matrix": {"rows": 3, "cols": 3, "data": [FOCAL, 0, 159.5, 0, FOCAL, 119.5, 0, 0, 1]},
}
LIBRARY = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*"))
# The runtime keeps memory for good, which is no leak of ours.
ENVIRONMENT = os.environ | {"THREAD_ONNXRUNTIME": str(LIBRARY), "ASAN_OPTIONS": "detect_leaks=0"}


def cast(y, z, rays=None):
    """The depths from (0.45, y, z), with a backdrop at x = 1.3, and the points that they meet."""
    if rays is None:
        rays = (np.mgrid[:HEIGHT, :WIDTH][::-1] - [[[159.5]], [[119.5]]]) / FOCAL
    ways = np.stack([np.ones_like(rays[0]), -rays[0], -rays[1]], axis=-1)
    depths = np.full(ways.shape[:2], 0.85)
    for depth in np.arange(0.37, 0.3499, -0.002):
        points = [0.45, y, z] + ways * depth
        depths[np.linalg.norm(points[..., 1:] - HOLE[1:], axis=-1) >= RADIUS] = depth
    return depths, [0.45, y, z] + ways * depths[..., None]


def write_views(folder, with_depth, places=((0.08, 0.38), (0, 0.42), (-0.04, 0.36)), red=None):
    folder.mkdir()
    views = []
    for i, (y, z) in enumerate(places):
        depths, points = cast(y, z)
        texture = sum(np.sin(points @ wave) for wave in ([31, 47, -23], [0, 83, 29], [9, -59, 101]))
        # A depth model's scale and shift differ from image to image.
        channels = [
            (red or (55 + 10 * i)) / depths + (0 if red else 9 * i),
            128 + 40 * texture,
            255 * (depths > 0.355),
        ]
        Image.fromarray(np.round(np.stack(channels, axis=-1)).astype(np.uint8)).save(
            folder / f"{i}.png"
        )
        Image.fromarray(np.round(1000 * depths).astype(np.uint16)).save(folder / f"{i}.depth.png")
        view = {"image": f"{i}.png", "pose": [0.45, y, z, *AHEAD]}
        views.append(view | ({"file": f"{i}.depth.png"} if with_depth else {}))
    (folder / "camera.yaml").write_text(yaml.safe_dump(CAMERA))
    (folder / "views.yaml").write_text(
        yaml.safe_dump({"camera_info": "camera.yaml", "views": views})
    )


def write_graph(path, text, **constants):
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 13]>' + text)
    for name, value in constants.items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == float else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def write_depth_model(folder):
    text = """depth (float[1, 3, H, W] pixel_values) => (float[1, H, W] predicted_depth) {
        predicted_depth = Gather<axis = 1>(pixel_values, zero) }"""
    write_graph(folder / "onnx" / "model.onnx", text, zero=0)


def write_pointmap_model(folder, red, baseline):
    """For two views side by side, in the recipe's two parts. Its scale is three times too large."""
    rays = np.mgrid[:96, :128][::-1].transpose(1, 2, 0)
    rays = np.dstack([(rays - [63.5, 47.5]) / (FOCAL * 0.4), np.ones((96, 128))])
    image = "float[1, 3, 96, 128]"
    encoder = f"encoder ({image} imgs) => ({image} feats) {{ feats = Identity(imgs) }}"
    write_graph(folder / "encoder.onnx", encoder)
    each = """
        r# = Gather<axis = 1>(feat#, zero)
        l# = Add(r#, one)
        z# = Div(gain, l#)
        c# = Unsqueeze(z#, last)
        own# = Mul(c#, rays)
        conf# = Add(l#, two)
        b# = Gather<axis = 1>(feat#, blue)
        m# = Add(b#, one)
        w# = Mul(m#, columns)
        s# = ReduceSum<keepdims = 0>(w#)
        n# = ReduceSum<keepdims = 0>(m#)
        u# = Div(s#, n#)"""
    decoder = f"""decoder ({image} feat1, {image} feat2) => (float[1, 96, 128, 3]
        pts3d1, float[1, 96, 128] conf1, float[1, 96, 128, 3] pts3d2, float[1, 96, 128] conf2) {{
        {each.replace("#", "1")} {each.replace("#", "2")}
        parallax = Sub(u1, u2)
        side = Sign(parallax)
        shift = Mul(side, baseline)
        pts3d1 = Identity(own1)
        pts3d2 = Add(own2, shift) }}"""
    constants = {"zero": 0, "blue": 2, "one": 1.0, "two": 2.0, "last": [3], "gain": 3 * red / 127.5}
    write_graph(
        folder / "decoder.onnx",
        decoder,
        rays=rays,
        columns=rays[..., 0],
        baseline=[3 * baseline, 0, 0.0],
        **constants,
    )


def write_vocabulary(folder, words):
    """Returns the phrase's tokens, by Hugging Face's tokenizer."""
    letters = [*"abcdefghijklmnopqrstuvwxyz0123456789-'"]
    merges = [
        ("o", "u"),
        ("l", "e</w>"),
        ("r", "ou"),
        ("n", "d</w>"),
        ("h", "o"),
        ("o", "l"),
        ("ho", "le</w>"),
    ]
    pieces = ["!", *letters, *(letter + "</w>" for letter in letters), *map("".join, merges)]
    vocabulary = {piece: i for i, piece in enumerate([*pieces, "<|startoftext|>", "<|endoftext|>"])}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "merges.txt").write_text("#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in merges))
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, end_of_word_suffix="</w>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return [len(pieces), *tokenizer.encode(words.lower()).ids, len(pieces) + 1]


# The middle and the size of the blue patch, in the input's pixels. `ok` is 1 for the right words.
FIND = """
    blue = Gather<axis = 1>(IMAGE, two)
    bright = Greater(blue, threshold)
    mask = Cast<to = 1>(bright)
    area = ReduceSum<keepdims = 0>(mask)
    weighted = Mul(mask, places)
    sums = ReduceSum<keepdims = 0>(weighted, axes)
    middle = Div(sums, area)
    side = Sqrt(area)
    size = Mul(side, widths)
    box = Concat<axis = 0>(middle, size)"""
MATCH = """
    same = Equal(input_ids, tokens)
    hits = Cast<to = 1>(same)
    ok = ReduceMin<keepdims = 0>(hits)"""
PLACES = {
    "two": 2,
    "places": np.mgrid[:192, :192][::-1] + 0.5,
    "axes": [1, 2],
    "widths": [1.128, 1.128],
}


def write_owl(folder, words):
    tokens = write_vocabulary(folder, words)
    text = f"""owl (int64[1, 16] input_ids, float[1, 3, 192, 192] pixel_values,
        int64[1, 16] attention_mask) => (float[1, 1, 1] logits, float[1, 1, 4] pred_boxes) {{
        {FIND.replace("IMAGE", "pixel_values")} {MATCH}
        pred_boxes = Div(box, whole)
        raised = Mul(ok, gain)
        logits = Sub(raised, five) }}"""
    padded = [tokens + [0] * (16 - len(tokens))]
    constants = {"threshold": 1.0, "whole": [[[192.0]]], "gain": [[[7.0]]], "five": 5.0}
    write_graph(folder / "model.onnx", text, tokens=padded, **constants, **PLACES)


def write_yolo(path, text_folder, words):
    tokens = write_vocabulary(text_folder, words)
    text = f"""clip (int64[1, N] input_ids) => (float[1, 2] text_embeds) {{ {MATCH}
        half = Mul(ok, first)
        text_embeds = Add(half, second) }}"""
    write_graph(
        text_folder / "text_model.onnx", text, tokens=[tokens], first=[[4.0, 0]], second=[[0, 3.0]]
    )
    text = f"""yolo (float[1, 3, 192, 192] images, float[1, 1, 2] txt_feats)
        => (float[1, 5, 1] output0) {{
        {FIND.replace("IMAGE", "images")}
        both = Reshape(txt_feats, flat)
        score = Gather(both, first)
        row = Concat<axis = 0>(box, score)
        output0 = Reshape(row, shape) }}"""
    write_graph(path, text, threshold=0.7, flat=[2], first=[0], shape=[1, 5, 1], **PLACES)
