"""Reading videos, against OpenCV's reader."""

import av
import cv2
import numpy as np
import pytest

from evaluator.errors import InvalidInput
from recordings import Dataset

FRAMES = 40


def write_video(path, codec, pixels, rotation=0, **options):
    """A square crosses a coloured slope, which reaches black and white."""
    with av.open(path, "w", container_options=options) as file:
        stream = file.add_stream(codec, 25, width=98, height=66, pix_fmt=pixels)
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(FRAMES):
            image = np.full((66, 98, 3), np.linspace(0, 255, 98)[:, None], np.uint8)
            image[:20, :, 0], image[40:60, 2 * number :][:, :16] = 160, 30
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
    return path


def opened(path):
    return Dataset(path, takes_clips=True).recordings[0]


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "rotation"),
    [
        ("a.mp4", "libx264", "yuv420p", 0),
        ("a.mov", "libx264", "yuv420p", 90),
        ("a.mov", "libx264", "yuv444p", -90),
        ("a.mkv", "libx264", "yuv420p10le", 0),
        ("a.mts", "libx264", "yuv420p", 0),
        ("a.avi", "mjpeg", "yuvj420p", 0),
        ("a.avi", "mpeg4", "yuv420p", 0),
        ("a.avi", "rawvideo", "bgr24", 0),
        ("a.avi", "ffv1", "gray", 0),
        ("a.webm", "libvpx-vp9", "yuv420p", 0),
        ("a.mpg", "mpeg2video", "yuv420p", 0),
        ("a.wmv", "wmv2", "yuv420p", 0),
        ("a.gif", "gif", "rgb8", 0),
    ],
)
def test_frames_are_those_of_opencv(tmp_path, capsys, name, codec, pixels, rotation):
    path = write_video(tmp_path / name, codec, pixels, rotation)
    video, oracle = opened(path), cv2.VideoCapture(path)

    assert video.frame_times == pytest.approx(np.arange(FRAMES) * 40_000)
    for index in range(FRAMES):
        expected = oracle.read()[1]
        gray = cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY)
        assert cv2.absdiff(video.frame(index), expected[..., ::-1]).mean() < 2
        assert cv2.absdiff(video.gray(index), gray).mean() < 2
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_video_that_is_cut_short_says_so_and_gives_the_rest(tmp_path, capsys, name, options):
    path = write_video(tmp_path / name, "libx264", "yuv420p", **options)
    path.write_bytes(path.read_bytes()[:-400])
    video = opened(path)

    assert video.gray(len(video) - 1).shape == (66, 98)
    assert f"states {FRAMES} frames, but has only {len(video)}" in capsys.readouterr().err


def test_an_unknown_codec_is_refused(tmp_path):
    path = write_video(tmp_path / "a.avi", "ffv1", "gray")
    path.write_bytes(path.read_bytes().replace(b"FFV1", b"ABCD"))

    with pytest.raises(InvalidInput, match="is not a video"):
        len(opened(path))
