"""Simulated files in the shape of YouTube-VIS."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import scenes
from benchmarks.scenes import HEIGHT, WIDTH, Scene, Shape, write_json

SHAPE, CLASSES, DISTINCT_VIDEOS = Shape(frames=30, body=260), 40, 50
NO_PIXELS = np.array([], int)


def write_scenes(seed: int, folder: Path, *counts: int) -> list[Scene]:
    random = np.random.default_rng(seed)
    videos = [_video(random) for _ in range(DISTINCT_VIDEOS)]
    return [_write(videos, count, random, folder / str(count)) for count in counts]


def _video(random: np.random.Generator) -> list[tuple[list[Any], list[list[Any]]]]:
    """Two objects, each with five tracks of rising error. Both sides are absent now and then."""

    def masks(poses: Any, error: float, encode: Any) -> list[Any]:
        noise = random.normal(0, [error * SHAPE.body, error * SHAPE.body, error], poses.shape)
        outlines = (scenes.outline(pose, SHAPE.body, random) for pose in poses + noise)
        return [
            {"size": [HEIGHT, WIDTH], "counts": encode(one if n % 10 else NO_PIXELS)}
            for n, one in enumerate(outlines)
        ]

    return [
        (
            [one if len(one["counts"]) > 1 else None for one in masks(poses, 0, scenes.coco_list)],
            [
                masks(poses, error, scenes.coco_string)
                for error in np.sort(random.uniform(0, 0.2, 5))
            ],
        )
        for poses in (scenes.walk(random, SHAPE) for _ in range(2))
    ]


def _write(videos: list[Any], count: int, random: np.random.Generator, folder: Path) -> Scene:
    """The masks repeat, with other classes and scores. Two tracks of five have the right class."""
    labels: list[dict[str, Any]] = []
    tracks = []
    for video in range(1, count + 1):
        for true, guesses in videos[video % len(videos)]:
            right, *wrong = (1 + random.permutation(CLASSES)[:4]).tolist()
            own = {"id": len(labels) + 1, "video_id": video, "category_id": right, "iscrowd": 0}
            labels.append(
                own | {"height": HEIGHT, "width": WIDTH, "areas": [], "segmentations": true}
            )
            tracks += [
                {
                    "video_id": video,
                    "category_id": category,
                    "score": random.random(),
                    "segmentations": masks,
                }
                for category, masks in zip([right, right, *wrong], guesses, strict=True)
            ]
    frame = {"height": HEIGHT, "width": WIDTH, "length": SHAPE.frames}
    truth = {
        "videos": [
            frame | {"id": n, "file_names": [f"{n:04}/frame"] * SHAPE.frames}
            for n in range(1, count + 1)
        ],
        "categories": [{"id": n, "name": f"class{n}"} for n in range(1, CLASSES + 1)],
        "annotations": labels,
    }
    scene = Scene(
        folder / "gt/youtube_vis_val/labels.json",
        folder / "runs/youtube_vis_val/run/data/results.json",
        folder,
    )
    write_json(scene.truth, truth)
    write_json(scene.submission, tracks)
    return scene
