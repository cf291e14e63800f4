"""`python -m recordings`."""

import argparse
import json
from functools import partial
from pathlib import Path

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.formats.events.format import COLUMNS
from recordings import arguments, info
from recordings.arguments import frame_size, within
from recordings.files import videos
from recordings.files.kinds import it_is
from recordings.importers import event_text, importing
from recordings.importers.cameras import open_camera_file
from recordings.importers.dat import open_dat
from recordings.importers.dsec import open_dsec
from recordings.labelling.cli import add_commands
from recordings.progress import progress
from recordings.rendering import pictures
from recordings.simulation import datasets, simulate_dataset
from recordings.storage import hdf5
from recordings.storage.annotations import Annotations
from recordings.storage.dataset import Dataset
from recordings.storage.layout import SPLITS, own_annotations

PATH_HELP = "a dataset folder, or one HDF5 file"
EVENT_READERS = {".aedat4": open_camera_file, ".raw": open_camera_file, ".dat": open_dat}
EVENT_READERS |= dict.fromkeys(hdf5.SUFFIXES, open_dsec)


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m recordings", description="Frames and events.")
    command = partial(arguments.command, parser.add_subparsers(required=True, metavar="COMMAND"))

    add = command("info", _info)
    add("path", metavar="PATH", help=PATH_HELP)
    add("--split", help="default: all")
    add("--json", action="store_true")

    add = command("simulate", _simulate)
    add("out", metavar="OUT", type=Path, help="a new folder")
    add("--frames", metavar="N", type=within(1, limits.FRAMES), default=60, help="default: 60")
    add("--seed", metavar="N", type=within(0), default=0)
    for split in SPLITS:
        count = datasets.SMALL.get(split, 0)
        add(f"--{split}", metavar="N", type=within(0), default=count, help=f"sequences ({count})")
    add("--size", metavar="WxH", type=frame_size, default="1280x720", help="default: 1280x720")
    add("--animals", metavar="N", type=within(1, datasets.MOST_ANIMALS), help="default: it varies")
    add("--light", choices=datasets.BRIGHTNESS, help="default: low in every third, else normal")

    add = command("convert", _convert)
    add("source", metavar="SOURCE", type=Path, help="events, a video or a folder of images")
    add("out", metavar="OUT.h5", type=Path)
    add("--fps", type=within(0.01, 10_000), help="of frames with no times; default: 30")
    add("--size", metavar="WxH", type=frame_size, help="of the sensor, if the file states none")
    add("--columns", type=_columns, help="of text: their order (t,x,y,p), or headers (t=time,...)")
    add("--time-unit", choices=event_text.MICROSECONDS, help="of text; default: us")
    add("--simulate-events", action="store_true", help="from a video or images")
    add("--labels", metavar="DIR", type=Path, help="an image of instance ids for each frame")

    add = command("render", _render)
    add("path", metavar="PATH", help="a dataset, an HDF5 file, a video, or a folder of images")
    add("out", metavar="OUT", type=Path, help=".mp4, .avi, .gif, .png, or a folder for JPEGs")
    add("--sequence", metavar="ID", help="of a dataset; default: the first")
    add("--predictions", metavar="FILE", help="a submission, drawn in colour under the truth")
    add("--annotations", metavar="FILE", help="default: the dataset's own")
    add("--no-masks", action="store_true", help="leave the truth out")
    add("--no-events", action="store_true")
    add("--start", metavar="FRAME", type=within(0), default=0)
    add("--frames", metavar="N", type=within(1), help="default: all")
    add("--width", metavar="PIXELS", type=within(32), help="at most; default: 960 for a GIF")
    add_commands(command)
    return arguments.run(parser, words)


def _columns(text: str) -> dict[str, str] | list[str]:
    """Headers by column, or the file's columns in order."""
    pairs = [pair.partition("=") for pair in text.split(",")]
    order = [column.strip().lower() for column, _, _ in pairs]
    headers = dict(zip(order, (header.strip() for _, _, header in pairs), strict=True))
    if set(order) <= set(COLUMNS) and all(headers.values()):
        return headers
    used = sorted(column for column in order if column != "_")
    if "=" not in text and used in (sorted(COLUMNS[:4]), sorted(COLUMNS)):
        return order
    raise argparse.ArgumentTypeError(
        "list x, y, t, p and perhaps instance in the file's order, with _ for a column to skip, "
        "or name their headers, as in x=X,y=Y,t=time,p=polarity,instance=label"
    )


def _info(options: argparse.Namespace) -> None:
    """Describe and check recordings."""
    facts = info.facts(Dataset(options.path, options.split))
    if options.json:
        print(json.dumps(facts, indent=2))
    else:
        info.print_facts(facts)


def _simulate(options: argparse.Namespace) -> None:
    """Write a simulated dataset in the MouseSIS layout."""
    sequences = {split: getattr(options, split) for split in SPLITS}
    looks = options.size, options.animals, options.light
    simulate_dataset(options.out, sequences, options.frames, options.seed, *looks)
    info.print_facts(info.facts(Dataset(options.out)))


def _convert(options: argparse.Namespace) -> None:
    """Import an event camera's file, events as text or HDF5, a video or images."""
    source, out = options.source, options.out
    if not source.exists():
        raise InvalidInput(f"{source}: no such file or folder.")
    if out.suffix.lower() not in hdf5.SUFFIXES:
        raise InvalidInput(f"{out}: name the file to write, ending in .h5.")
    for path in filter(Path.exists, (out, own_annotations(out))):
        raise InvalidInput(f"{path} exists already. Remove it, or name another file.")
    suffix = "" if source.is_dir() else source.suffix.lower()
    known = [*EVENT_READERS, *event_text.SUFFIXES, *videos.SUFFIXES]
    if source.is_file() and suffix not in known:
        raise InvalidInput(
            f"{source} cannot be imported.{it_is(source)} The source must be a folder of images, "
            f"or end in {', '.join(known)}."
        )
    is_table = suffix in event_text.SUFFIXES
    has_events = is_table or suffix in EVENT_READERS
    if options.size and (suffix == ".aedat4" or not has_events):
        raise InvalidInput(f"{source} states its own size, so leave --size out.")
    if (options.columns or options.time_unit) and not is_table:
        raise InvalidInput("--columns and --time-unit are for a .csv, .tsv or .txt file.")
    if not has_events:
        importing.import_video(source, out, options.fps, options.simulate_events, options.labels)
    elif options.labels or options.simulate_events:
        raise InvalidInput("--labels and --simulate-events are for a video or a folder of images.")
    else:
        columns = options.columns or {}
        open_text = partial(event_text.open_events, columns=columns, unit=options.time_unit)
        with EVENT_READERS.get(suffix, open_text)(source, options.size) as events:
            importing.import_events(source, events, out, options.fps)
        if "instance" in columns:
            print(f"{out} holds labels, so keep it from participants.")
    info.print_facts(info.facts(Dataset(out)))


def _render(options: argparse.Namespace) -> None:
    """Show frames, events and masks as a video, a GIF or pictures."""
    dataset = Dataset(options.path, takes_clips=True)
    recording = dataset[options.sequence] if options.sequence else dataset.recordings[0]
    frames = range(len(recording))[options.start :][: options.frames]
    if not frames:
        raise InvalidInput(f"{recording.path} has {len(recording)} frames, so none to show.")
    if options.annotations:
        labels: Annotations | None = Annotations(options.annotations)
    else:
        labels = dataset.annotations(recording.id)
    truth = labels.of(recording) if labels and not options.no_masks else None
    predicted = None
    if options.predictions:
        manifest = (labels or dataset).manifest.only([recording.id])
        predicted = Annotations(options.predictions, manifest).of(recording)
    shown = progress(f"Rendering {recording.path.name}", frames)
    drawn = pictures.pictures(recording, shown, truth, predicted, not options.no_events)
    pictures.save(options.out, drawn, recording.fps, options.width)
    print(f"Wrote sequence {recording.id} to {options.out}.")
