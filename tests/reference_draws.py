"""The trainer's batches and dropout masks, drawn again so that a reference can follow a run.

A checkpoint holds only a seed and a step, so these draws are part of its format."""

import numpy as np

ORDER, DROPOUT = 2, 3


def random_at(key, position):
    """SplitMix64."""
    x = (key + (position + 1) * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def random_key(seed, *path):
    key = random_at(seed, 0)
    for position in path:
        key = random_at(key, position)
    return key


def batches(rows, size, seed, epoch):
    """For each step of an epoch, the strata that have a row in it, and those rows."""
    turns = np.full((size, -(-rows // size)), -1)
    for stratum, order in enumerate(turns):
        key = random_key(seed, ORDER, epoch, stratum)
        first, end = stratum * rows // size, (stratum + 1) * rows // size
        for i in range(len(order)):
            j = random_at(key, i) * (i + 1) >> 64
            order[i] = order[j]
            order[j] = first + i if first + i < end else -1
    return [(np.flatnonzero(step >= 0), step[step >= 0]) for step in turns.T]


def dropout_masks(seed, step, strata, probability):
    """A function from a hidden layer's number (from 1) and width to its [rows, units] factors."""
    keys = np.array([random_key(seed, DROPOUT, step, int(each)) % 2**32 for each in strata], "u4")

    def masks(layer, width):
        x = keys[:, None] + (np.arange(width) + (layer << 24)).astype("u4") * np.uint32(0x9E3779B9)
        x = (x ^ x >> 16) * np.uint32(0x85EBCA6B)
        x = (x ^ x >> 13) * np.uint32(0xC2B2AE35)
        return (x.view("i4") / 2**32 + 0.5 >= probability) / (1 - probability)

    return masks
