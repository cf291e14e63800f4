"""The command `run`: a pipeline over footage, and the files that come of it."""

import argparse
import shutil
import time
from contextlib import nullcontext
from pathlib import Path

import evaluator
from baseline.running import ablation, outputs
from baseline.running.pipeline import Pipeline
from baseline.running.resuming import tracked
from evaluator import Manifest, SubmissionWriter, formats
from evaluator.errors import InvalidInput
from evaluator.reports.table import headline, to_csv
from recordings import Dataset
from recordings.files.atomic import whole_or_nothing
from recordings.progress import progress, warn
from recordings.rendering import pictures
from recordings.storage.layout import annotation_paths

FORMATS = [name for name, one in formats.FORMATS.items() if one.write]


def run(pipeline: Pipeline, dataset: Dataset, options: argparse.Namespace) -> None:
    out, start = options.out, time.monotonic()
    writer = SubmissionWriter(_manifest(dataset, options))
    _check_names(dataset, writer.manifest, options)
    memo, frames = out.with_name(f"{out.name}.progress"), 0
    memo.mkdir(parents=True, exist_ok=True)
    rows: list[list[object]] = [[*outputs.COLUMNS]]
    for recording, tracks in tracked(pipeline, dataset, memo):
        if tracks is None:
            continue
        frames += len(recording)
        outputs.add_tracks(writer, recording, tracks)
        rows += outputs.table_rows(recording, tracks) if options.csv else []
        if video := options.video:
            path = video.with_stem(f"{video.stem}-{recording.id}") if len(dataset) > 1 else video
            drawn = progress("Drawing", outputs.drawn(recording, tracks), total=len(recording))
            pictures.save(path, iter(drawn), recording.fps)
            print(f"Wrote {path}.")
    if frames:
        with whole_or_nothing(out) if out.suffix else nullcontext(out) as partial:
            writer.write(partial)
    shutil.rmtree(memo)
    if not frames:
        raise InvalidInput("No sequence could be tracked, so nothing was written.")
    if options.csv:
        with whole_or_nothing(options.csv) as partial:
            partial.write_text(to_csv(rows), "utf-8", newline="")
        print(f"Wrote {options.csv}.")
    print(f"Wrote {out}: {frames:,} frames in {time.monotonic() - start:.1f} s.")
    try:
        if report := ablation.score(dataset, writer):
            print(f"Against the dataset's annotations, under {report.protocol}: {headline(report)}")
    except InvalidInput as error:
        warn(f"it cannot be scored against the annotations. {error}")


def _manifest(dataset: Dataset, options: argparse.Namespace) -> Manifest:
    is_json = options.out.suffix.lower() in (".json", ".gz")
    if not options.like:
        return outputs.manifest_of(dataset, options.to or ("json" if is_json else "png"))
    try:
        like = formats.read_manifest(options.like)
    except InvalidInput, OSError:
        like = evaluator.load_ground_truth(options.like).manifest
    if options.to not in (None, like.format):
        raise InvalidInput("--like tells the format, so leave --to out.")
    return like.only(one.id for one in dataset)


def _check_names(dataset: Dataset, manifest: Manifest, options: argparse.Namespace) -> None:
    """Before the work, and so that no input is overwritten."""
    out, suffixes = options.out, (".json", ".gz") if manifest.format == "json" else (".zip", "")
    inputs = [path for one in dataset for path in (one.path, *annotation_paths(one))]
    inputs += map(Path, filter(None, [options.like, options.first_masks]))
    taken = {path.resolve() for path in inputs}
    if out.suffix.lower() not in suffixes or out.resolve() in taken or out.is_dir():
        raise InvalidInput(
            f"{out}: name a .json or .json.gz file for JSON, and a .zip or a new folder for other "
            "formats, other than the annotations."
        )
    if options.csv and options.csv.suffix.lower() != ".csv":
        raise InvalidInput(f"{options.csv}: name a .csv file.")
    if options.video:
        pictures.check_name(options.video)
        if options.video.resolve() in taken:
            raise InvalidInput(f"{options.video} is the footage itself. Name another file.")
