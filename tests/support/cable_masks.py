"""An outside model for the simulator's images, which shares nothing with the segmenter."""

import numpy as np

CLIP_COLOURS = np.array([[215, 40, 40], [30, 165, 60], [45, 85, 225]])


def label(colour, depth):
    """The board is equally far all along a row, and a shaded clip keeps its hue."""
    height = np.median(depth, axis=1, keepdims=True) - depth
    mask = ((height > 0.003) & (height < 0.02)).astype(np.uint8)
    raised = height > 0.003
    hues = colour[raised] / np.linalg.norm(colour[raised], axis=1, keepdims=True)
    likeness = hues @ (CLIP_COLOURS.T / np.linalg.norm(CLIP_COLOURS, axis=1))
    mask[raised] = np.where(likeness.max(axis=1) > 0.99, 2 + likeness.argmax(axis=1), mask[raised])
    return mask
