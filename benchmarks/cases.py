"""A small and a large input of each format and protocol, with the peers that can score it."""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks import video_scenes
from benchmarks.box_scenes import write_crowd
from benchmarks.event_scenes import write_events
from benchmarks.peers import with_boxes, with_motrics, with_track_map, with_trackeval
from benchmarks.scenes import SHAPES, write_scene

MASK_PEERS = {"motrics": with_motrics, "TrackEval": with_trackeval}
# Forked workers start soonest, and their CPU time counts as their parent's.
VOS_BENCHMARK = """import multiprocessing, sys
multiprocessing.set_start_method("fork")
from vos_benchmark.benchmark import benchmark
print(benchmark([sys.argv[1]], [sys.argv[2]], verbose=False)[0][0] / 100)"""


@dataclass(frozen=True)
class Peer:
    arguments: list[object]  # of Python, for a process that prints the main score, or each class's
    load: Callable[[], Callable[[], object]] | None = None  # reads the labels, gives a scorer
    tolerance: float = 1e-9


@dataclass(frozen=True)
class Case:
    title: str
    protocol: str
    truth: Path
    submission: Path
    peers: dict[str, Peer] = field(default_factory=dict)


def reference_data() -> Path:
    if not (folder := os.environ.get("SIS_REFERENCE_DATA")):
        raise SystemExit("Set SIS_REFERENCE_DATA, as CONTRIBUTING.md says.")
    return Path(folder).resolve()


def unzipped(archive: str, target: Path, prefixes: tuple[str, ...] = ("",)) -> Path:
    with zipfile.ZipFile(reference_data() / archive) as packed:
        packed.extractall(target, [one for one in packed.namelist() if one.startswith(prefixes)])
    return target


def _json(folder: Path, seed: int) -> Iterator[Case]:
    for name, shape in SHAPES.items():
        scene = write_scene(shape, seed, folder / name)
        peers = {
            label: Peer(
                ["-m", peer.__name__, "json", scene.peer_folder],
                partial(peer.load_json, scene.peer_folder, scene.submission),
            )
            for label, peer in MASK_PEERS.items()
        }
        yield Case(f"JSON, {name}", "standard", scene.truth, scene.submission, peers)
        if name in ("tiny", "challenge"):
            yield Case(f"JSON, {name}", "mousesis-2025", scene.truth, scene.submission)


def _videos(folder: Path, seed: int) -> Iterator[Case]:
    counts = 5, 300
    for count, scene in zip(counts, video_scenes.write_scenes(seed, folder, *counts), strict=True):
        load = partial(with_track_map.load, scene.peer_folder, scene.submission)
        peers = {"TrackEval": Peer(["-m", with_track_map.__name__, scene.peer_folder], load)}
        yield Case(f"JSON, {count} videos", "youtube-vis", scene.truth, scene.submission, peers)


def _kitti(folder: Path, seed: int) -> Iterator[Case]:
    for title, pattern in {"KITTI 0014": "0014.txt", "KITTI": "*.txt"}.items():
        own = folder / title
        for side in ("gt", "track_rcnn"):
            (own / side).mkdir(parents=True)
            for path in (reference_data() / "kitti-mots" / side).glob(pattern):
                shutil.copy(path, own / side)
        peers = {
            label: Peer(["-m", peer.__name__, "mots", own], partial(peer.load_kitti, own))
            for label, peer in MASK_PEERS.items()
        }
        yield Case(f"Text, {title}", "mots", own / "gt", own / "track_rcnn", peers)


def _davis(folder: Path, seed: int) -> Iterator[Case]:
    for title, prefix in {"blackswan": "blackswan", "DAVIS": ""}.items():
        labels, osvos, rvos = (
            unzipped(f"davis-2017/{side}.zip", folder / title / side, (prefix,))
            for side in ("labels", "osvos", "rvos")
        )
        yield Case(f"PNG, {title}", "davis-unsupervised", labels, rvos)
        for side in (labels, osvos):  # its objects differ between the two tasks
            shutil.rmtree(side / "india", ignore_errors=True)
        peers = {"vos-benchmark": Peer(["-c", VOS_BENCHMARK, labels, osvos], tolerance=1e-4)}
        yield Case(f"PNG, {title}", "davis", labels, osvos, peers)
        yield Case(f"PNG, {title}", "standard", labels, osvos)


def _boxes(folder: Path, seed: int) -> Iterator[Case]:
    def case(title: str, protocol: str, *sides: Path) -> Case:
        peers = {name: Peer(["-m", with_boxes.__name__, name, *sides]) for name in MASK_PEERS}
        return Case(f"Boxes, {title}", protocol, sides[0], sides[1], peers)

    for title, prefix in {"MOT17-09": "MOT17-09-SDP", "MOT17": ""}.items():
        sides = ("labels", "mpntrack")
        paths = (unzipped(f"mot17/{one}.zip", folder / title / one, (prefix,)) for one in sides)
        yield case(title, "mot", *paths)
    for frames in (30, 900):
        yield case(f"{frames} frames", "mot20", *write_crowd(folder / str(frames), frames, seed))


def _events(folder: Path, seed: int) -> Iterator[Case]:
    for size in (10**5, 10**7):
        yield Case(f"Events, {size:,}", "events", *write_events(folder / str(size), size, seed))


CASES = {
    "json": _json,
    "youtube-vis": _videos,
    "kitti": _kitti,
    "davis": _davis,
    "boxes": _boxes,
    "event-scoring": _events,
}
