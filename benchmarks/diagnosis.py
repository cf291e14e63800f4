"""The diagnosis against a plain scoring, the bootstrap, and the viewer's frame rate."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import evaluator
from benchmarks.coverage import coverage
from benchmarks.measuring import Targets, duration, print_table, python, race
from benchmarks.scenes import SHAPES, Scene, write_scene
from evaluator.diagnosis import page
from evaluator.diagnosis.findings import findings_of
from evaluator.reports import bootstrap

PARTS = ["diagnosis"]
COUNT_FRAMES = """async () => {
    const shown = [];
    const note = () => shown.push(performance.now());
    new MutationObserver(note).observe(document.querySelector("#viewer output"), {childList: true});
    document.querySelector("[name=play]").click();
    await new Promise((done) => setTimeout(done, 10_000));
    return 1000 * (shown.length - 1) / (shown.at(-1) - shown[0]);
}"""


def run(_: list[str], seed: int, targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene = write_scene(SHAPES["challenge"], seed, folder)
        truth = evaluator.load_ground_truth(scene.truth)
        print_table("Diagnosis", _loaded(truth, scene, targets))
        report = evaluator.evaluate(truth, scene.submission)
        taken = race({"": partial(_bootstrap, report.to_tallies())})[""]
        targets.at_most("Bootstrap of 100 teams on 6 sequences", taken, 1, " s")
        rate = _frame_rate(scene, folder, next(iter(report.sequences)))
        targets.at_least("Viewer, with pictures", round(rate, 1), 30, " frames/s")
    print_table("Intervals", [_coverage(sequences, seed) for sequences in (3, 6, 20)])


def _coverage(sequences: int, seed: int) -> dict[str, str]:
    covered, ranked = coverage(sequences, seed)
    return {
        "Sequences": str(sequences),
        "Intervals that hold the true HOTA": f"{covered:.1%}",
        "Ranges that hold the true rank": f"{ranked:.1%}",
    }


def _loaded(truth: evaluator.GroundTruth, scene: Scene, targets: Targets) -> list[dict[str, str]]:
    def whole_page() -> str:
        diagnosis = evaluator.diagnose(truth, scene.submission)
        return page.standalone([page.Subject("", diagnosis.report, findings_of(diagnosis))], {}, {})

    times = race({
        "evaluate": partial(evaluator.evaluate, truth, scene.submission),
        "diagnose, errors, what-if": lambda: evaluator.diagnose(truth, scene.submission).to_dict(),
        "diagnose, and the report's HTML": whole_page,
    })  # fmt: skip
    plain, *others = times
    for name in others:
        targets.at_most(f"{name}: against plain scoring", times[name] / times[plain], 10)
    return [{"Work": name, "Time": duration(taken)} for name, taken in times.items()]


def _bootstrap(tallies: list[dict[str, object]]) -> None:
    reports = (evaluator.Report.from_tallies("standard", tallies) for _ in range(100))
    bootstrap.places([one for report in reports if (one := bootstrap.resample(report))])


def _frame_rate(scene: Scene, folder: Path, sequence: str) -> float:
    (folder / "frames" / sequence).mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 128, (360, 640), np.uint8)
    for frame in range(SHAPES["challenge"].frames):
        Image.fromarray(np.roll(noise, frame)).save(folder / f"frames/{sequence}/{frame}.jpg")
    options = "--report", folder / "a.html", "--frames", folder / "frames"
    python("-m", "evaluator", scene.truth, scene.submission, *options)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto((folder / "a.html").as_uri())
        tab.get_by_text("Frame 0 of").wait_for()
        tab.locator("canvas").scroll_into_view_if_needed()
        return float(tab.evaluate(COUNT_FRAMES))
