"""Blurs a picture down its columns and counts the shades, in one launch that all devices share."""

import sys

import numpy as np

import clutil

SOURCE = """
kernel void blur(global const uchar *in, global uchar *out, global uint *counts)
{
    const int w = get_global_size(0), h = get_global_size(1);
    const int y = get_global_id(1), i = y * w + get_global_id(0);
    out[i] = (in[y > 0 ? i - w : i] + 2 * in[i] + in[y < h - 1 ? i + w : i]) / 4;
    atomic_inc(&counts[out[i]]);
}
"""
WIDTH, HEIGHT = 640, 480

picture = np.random.default_rng(0).integers(256, size=(HEIGHT, WIDTH), dtype=np.uint8)
blurred, counts = np.empty_like(picture), np.zeros(256, np.uint32)

cl = clutil.Context()
before, after, bins = (clutil.Buffer.from_host(cl, array) for array in (picture, blurred, counts))
cl.queue().launch(
    clutil.Program(cl, SOURCE).kernel("blur"),
    (WIDTH, HEIGHT),
    clutil.rows(before, halo=1),
    clutil.overwrite(clutil.rows(after)),
    clutil.reduce(bins, "sum"),
    group=(64, 1),
)
cl.finish()

padded = np.pad(picture.astype(int), ((1, 1), (0, 0)), "edge")
expected = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) // 4
if (blurred != expected).any() or (counts != np.bincount(expected.flat, minlength=256)).any():
    sys.exit("the result is wrong")
print(f"the result is right, and its commonest shade is {counts.argmax()}")
