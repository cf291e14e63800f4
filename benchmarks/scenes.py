"""Seeded, simulated inputs: animals with tails, and a tracker that makes the usual mistakes."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from evaluator.support.arrays import Array

HEIGHT, WIDTH = 720, 1280
HEADINGS = 72


@dataclass(frozen=True)
class Shape:
    sequences: int = 6
    frames: int = 600
    animals: tuple[int, int] = (3, 7)
    body: int = 150  # length in pixels; the tail adds half as much
    track_length: int = 80  # mean frames until the tracker loses an identity


SHAPES = {
    "tiny": Shape(sequences=1, frames=30, animals=(2, 2)),
    "challenge": Shape(),
    "shattered": Shape(track_length=6),
    "crowd": Shape(sequences=2, animals=(70, 70), body=90, track_length=300),
    "long": Shape(frames=6000, track_length=800),
}


@dataclass(frozen=True)
class Scene:
    truth: Path  # MouseSIS text
    submission: Path
    peer_folder: Path  # the same, laid out and encoded as TrackEval's YouTubeVIS wants it

    @property
    def sides(self) -> tuple[Path, Path]:
        return self.truth, self.submission


def write_scene(shape: Shape, seed: int, folder: Path) -> Scene:
    random = np.random.default_rng(seed)
    videos, animals, tracks = [], [], []
    for number, count in enumerate(np.linspace(*shape.animals, shape.sequences).round()):
        name = f"{number + 1:02}"
        videos.append({"id": name, "height": HEIGHT, "width": WIDTH, "length": shape.frames})
        for _ in range(int(count)):
            poses = walk(random, shape)
            animals.append((name, [outline(pose, shape.body, random) for pose in poses]))
            tracks += [(name, masks) for masks in _follow(poses, shape, random)]

    def written(side: list[tuple[str, list[Any]]], key: str, encode: Any) -> list[dict[str, Any]]:
        return [
            {
                "video_id": name,
                "score": 0.9,
                key: number,
                "category_id": 1,
                "segmentations": [
                    None if edges is None else {"size": [HEIGHT, WIDTH], "counts": encode(edges)}
                    for edges in masks
                ],
            }
            for number, (name, masks) in enumerate(side, 1)
        ]

    scene = Scene(
        folder / "annotations.json", folder / "runs/youtube_vis_val/run/data/results.json", folder
    )
    truth = {"videos": videos, "categories": [{"id": 1, "name": "mouse"}]}
    write_json(scene.submission, written(tracks, "instance_id", coco_string), indent=4)
    write_json(scene.truth, truth | {"annotations": written(animals, "id", _mousesis_text)})
    for video in videos:
        video["file_names"] = [f"{video['id']}/frame"] * shape.frames
    extras = {"height": HEIGHT, "width": WIDTH, "areas": [], "iscrowd": 0}
    annotations = [one | extras for one in written(animals, "id", coco_list)]
    write_json(folder / "gt/youtube_vis_val/labels.json", truth | {"annotations": annotations})
    return scene


def write_json(path: Path, document: Any, indent: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=indent))


def walk(random: np.random.Generator, shape: Shape) -> Array:
    """x, y and heading in each frame, at a few pixels a frame."""
    heading = random.uniform(0, 6.3) + random.normal(0, 0.08, shape.frames).cumsum()
    speed = random.exponential(5, shape.frames)
    path = (speed * np.array([np.cos(heading), np.sin(heading)])).cumsum(axis=1).T
    room = np.array([WIDTH, HEIGHT]) - shape.body
    folded = np.abs((path + random.uniform(0, 2 * room)) % (2 * room) - room)
    return np.column_stack([folded + shape.body / 2, heading])


def _follow(poses: Array, shape: Shape, random: np.random.Generator) -> list[list[Array | None]]:
    """Rough outlines, misses, switches, and now and then a second mask on the same animal."""
    tracks: list[list[Array | None]] = []
    doubles: list[Array | None] = [None] * shape.frames
    for frame, pose in enumerate(poses):
        if not tracks or random.random() < 1 / shape.track_length:
            tracks.append([None] * shape.frames)
        for track, rate, error in ((tracks[-1], 0.95, 0.03), (doubles, 0.05, 0.12)):
            if random.random() < rate:
                noise = random.normal(0, [error * shape.body, error * shape.body, 2 * error])
                track[frame] = outline(pose + noise, shape.body, random)
    return [*tracks, doubles]


@cache
def _silhouette(heading: int, body: int) -> Array:
    """Column, top and bottom of each run, relative to the centre."""
    span = np.arange(-body - 2, body + 3)
    points = (span[:, None] + 1j * span) * np.exp(-2j * np.pi * heading / HEADINGS) / body
    along, across = points.real, points.imag
    tail = (along > -1) & (along < -0.4) & (abs(across - 0.1 * np.sin(9 * (along + 0.45))) < 0.02)
    columns, rows = np.nonzero(np.diff(tail | (np.hypot(along / 0.5, across / 0.26) < 1), axis=1))
    return np.array([span[columns[::2]], span[rows[::2]], span[rows[1::2]]])


def outline(pose: Array, body: int, random: np.random.Generator) -> Array:
    """The first pixel of each run and the one after its last, with ragged ends."""
    columns, tops, bottoms = _silhouette(round(pose[2] / 2 / np.pi * HEADINGS) % HEADINGS, body)
    columns = columns + int(pose[0])
    ragged = random.integers(0, 2, (2, len(columns)))
    tops = (tops + int(pose[1]) + ragged[0]).clip(1, HEIGHT - 1)
    bottoms = (bottoms + int(pose[1]) - ragged[1]).clip(1, HEIGHT - 1)
    visible = (columns >= 0) & (columns < WIDTH) & (tops < bottoms)
    edges: Array = (columns * HEIGHT + np.array([tops, bottoms]))[:, visible].T.ravel()
    return edges


def coco_list(edges: Array) -> list[int]:
    return list(np.diff(edges, prepend=0, append=HEIGHT * WIDTH).tolist())


def coco_string(edges: Array) -> str:
    mask = coco.frPyObjects({"size": [HEIGHT, WIDTH], "counts": coco_list(edges)}, HEIGHT, WIDTH)
    return str(mask["counts"].decode())


def _mousesis_text(edges: Array) -> str:
    numbers = edges.copy()
    numbers[1::2] -= edges[::2]
    return " ".join(map(str, numbers.tolist()))
