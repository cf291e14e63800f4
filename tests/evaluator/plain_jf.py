"""J and F on pixels, the slow and obvious way. Videos are arrays of ids, where 255 is void."""

import itertools
import math

import numpy as np


def boundary(mask):
    height, width = mask.shape
    found = np.zeros_like(mask)
    for down, right in ((0, 1), (1, 0), (1, 1)):
        found[: height - down, : width - right] |= (
            mask[: height - down, : width - right] != mask[down:, right:]
        )
    return np.argwhere(found)


def j_and_f(true, given):
    j = (true & given).sum() / (true | given).sum() if (true | given).any() else 1.0
    ones, others = boundary(true), boundary(given)
    if not (len(ones) and len(others)):
        return j, float(len(ones) == len(others))
    squares = ((ones[:, None] - others) ** 2).sum(axis=2)
    near = squares <= math.ceil(0.008 * math.hypot(*true.shape)) ** 2
    recall, precision = near.any(axis=1).mean(), near.any(axis=0).mean()
    return j, 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def row(true, given):
    j, f = np.transpose([j_and_f(*pair) for pair in zip(true, given, strict=True)])
    edges = [round(1 + (len(j) - 1) * n / 4 + 1e-10) - 1 for n in range(5)]
    scores = {"J&F": (j.mean() + f.mean()) / 2}
    for name, values in (("J", j), ("F", f)):
        scores[name], scores[f"{name}-Recall"] = values.mean(), (values > 0.5).mean()
        scores[f"{name}-Decay"] = values[: edges[1] + 1].mean() - values[edges[3] :].mean()
    return scores


def objects(truth):
    return sorted({*np.unique(truth).tolist()} - {0, 255})


def davis(truth, results):
    """Each object's row."""
    starts = {n: (truth == n).any(axis=(1, 2)).argmax() + 1 for n in objects(truth)}
    return {
        str(n): row(truth[start:-1] == n, results[start:-1] == n)
        for n, start in starts.items()
        if start < len(truth) - 1
    }


def unsupervised(truth, results):
    """Each object's row, under every matching that has the best total."""
    true = objects(truth)
    tracks = range(1, max(int(results.max()), len(true)) + 1)
    rows = {(n, t): row(truth == n, (results == t) & (truth != 255)) for n in true for t in tracks}
    choices = [
        {str(n): rows[n, track] for n, track in zip(true, chosen, strict=True)}
        for chosen in itertools.permutations(tracks, len(true))
    ]
    totals = [sum(one["J&F"] for one in choice.values()) for choice in choices]
    return [one for one, total in zip(choices, totals, strict=True) if total > max(totals) - 1e-9]
