"""The presets with networks so small that they learn a few frames by heart in seconds."""

YOLOS = ("yolo_frame", "yolo_e2vid")


def settings_for(preset):
    settings = [
        "yolo_frame.epochs=120",  # with fewer, batch normalization has not always settled
        "yolo_frame.confidence=0.1",
        "yolo_frame.flip_vertically=0",
        "yolo_e2vid.epochs=1",
        "sam.size=192",
        "sam.epochs=1",
    ]
    settings += [f"{yolo}.{one}" for yolo in YOLOS for one in ("size=128", "training_batch=2")]
    if preset == "emilmed":  # so briefly trained a detector is never as sure as the paper asks
        return [*settings, "bytetrack.new=0.1"]
    return [*settings, "memory.size=128"]


def options_for(preset):
    return ["--small", *(f"--set={setting}" for setting in settings_for(preset))]
