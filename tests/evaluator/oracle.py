"""TrackEval on files of its own, with no code of ours in between."""

import json

import numpy as np
import trackeval
from trackeval.eval import eval_sequence

QUIET = {"PRINT_CONFIG": False}
COMPARED = [
    *("HOTA", "DetA", "AssA", "DetRe", "DetPr", "AssRe", "AssPr", "LocA", "MOTA", "MOTP", "sMOTA"),
    *("CLR_TP", "CLR_FN", "CLR_FP", "IDSW", "MT", "PT", "ML", "Frag"),
    *("IDF1", "IDR", "IDP", "IDTP", "IDFN", "IDFP"),
]
RATES = [*COMPARED[:11], "IDF1", "IDR", "IDP"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def youtube_vis(folder, truth, submission):
    """`truth` has its masks as lists of integers, and `submission` as strings."""
    videos = {video["id"]: video for video in truth["videos"]}
    labels = {
        "categories": truth["categories"],
        "videos": [
            {"id": name, "file_names": [f"{name}/frame"] * video["length"]}
            for name, video in videos.items()
        ],
        "annotations": [
            {**videos[one["video_id"]], **one, "areas": [], "iscrowd": 0}
            for one in truth["annotations"]
        ],
    }
    tracks = [{**one, "score": 1} for one in submission]
    write(folder / "gt/youtube_vis_val/labels.json", json.dumps(labels))
    write(folder / "runs/youtube_vis_val/run/data/tracks.json", json.dumps(tracks))
    config = {"GT_FOLDER": f"{folder}/gt/", "TRACKERS_FOLDER": f"{folder}/runs/"}
    return score(trackeval.datasets.YouTubeVIS({**config, "SPLIT_TO_EVAL": "val", **QUIET}))


def mots(dataset_class, folder, lengths, **config):
    """Reads `folder/gt` and `folder/runs/run/data`."""
    config |= {"GT_FOLDER": f"{folder}/gt", "TRACKERS_FOLDER": f"{folder}/runs"}
    return score(dataset_class({**config, "SEQ_INFO": lengths, **QUIET}))


def score(dataset):
    metrics = trackeval.metrics
    families = [metrics.HOTA(), metrics.CLEAR(dict(QUIET)), metrics.Identity(dict(QUIET))]
    names = [family.get_name() for family in families]
    results = {
        sequence: eval_sequence(sequence, dataset, "run", dataset.class_list, families, names)
        for sequence in dataset.seq_list
    }

    def row(parts):
        fields = {name: value for part in parts for name, value in part.items()}
        return {name: float(np.mean(fields[name])) for name in COMPARED}

    def has_masks(scores):
        return scores["IDTP"] + scores["IDFN"] + scores["IDFP"] > 0

    def over_classes(method, classes):
        return row(
            getattr(family, method)({category: totals[category][n] for category in classes})
            for n, family in enumerate(families)
        )

    totals = {
        category: [
            family.combine_sequences({s: one[category][name] for s, one in results.items()})
            for family, name in zip(families, names, strict=True)
        ]
        for category in dataset.class_list
    }
    classes = {
        category: {
            "sequences": {
                name: scores
                for name, one in results.items()
                if has_masks(scores := row(one[category].values()))
            },
            "combined": row(parts),
        }
        for category, parts in totals.items()
        if has_masks(row(parts))
    }
    pooled = combined = over_classes("combine_classes_det_averaged", totals)
    if true := [name for name, one in totals.items() if one[2]["IDTP"] + one[2]["IDFN"]]:
        means = over_classes("combine_classes_class_averaged", true)
        combined = pooled | {name: means[name] for name in RATES}
    return {"classes": classes, "combined": combined, "pooled": pooled}
