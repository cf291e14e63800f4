"""Each camera's lens, and the homography between their views of the ground."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np

from evaluator import limits
from evaluator.errors import InvalidInput
from evaluator.support.arrays import Array
from recordings.files.csv_tables import read_rows
from recordings.labelling.footage import Footage
from recordings.progress import progress

FEWEST_BOARDS, MOST_BOARDS = 3, 60
PRECISELY = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4
Coordinate = Annotated[float, msgspec.Meta(ge=0, le=limits.FRAME_SIDE)]


class PointPair(msgspec.Struct):
    colour_x: Coordinate
    colour_y: Coordinate
    event_x: Coordinate
    event_y: Coordinate


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]  # height and width
    matrix: Array
    distortion: Array  # in OpenCV's model

    def undistorted(self, points: Array) -> Array:
        """The points, as rows of x and y in pixels, without the lens's distortion."""
        points = np.asarray(points, float)[:, None]
        return cv2.undistortImagePoints(
            points, self.matrix, self.distortion, None, PRECISELY
        ).reshape(-1, 2)

    def distorted(self, points: Array) -> Array:
        rays = np.c_[points, np.ones(len(points))] @ np.linalg.inv(self.matrix).T
        still = np.zeros(3)
        return cv2.projectPoints(rays, still, still, self.matrix, self.distortion)[0].reshape(-1, 2)

    def to_dict(self) -> dict[str, Any]:
        lens = {"matrix": self.matrix.tolist(), "distortion": self.distortion.ravel().tolist()}
        return {"width": self.size[1], "height": self.size[0]} | lens


@dataclass(frozen=True)
class Rig:
    colour: Camera
    events: Camera
    homography: Array  # from the colour camera's undistorted pixels to the event camera's

    def seen_in_colour(self, event_points: Array) -> Array:
        plain = self.events.undistorted(event_points)[:, None]
        moved = cv2.perspectiveTransform(plain, np.linalg.inv(self.homography))
        return self.colour.distorted(moved.reshape(-1, 2))


def calibrate(boards: Footage, corners: tuple[int, int]) -> tuple[Camera, dict[int, float]]:
    """The camera, and the RMS residual in pixels of each frame that shows the whole chessboard."""

    def find(image: Array) -> Array | None:
        gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        found, points = cv2.findChessboardCornersSB(gray, corners)
        return points if found else None

    frames = np.unique(np.linspace(0, len(boards) - 1, MOST_BOARDS).astype(int)).tolist()
    looked = progress(
        f"Chessboards of {boards.path.name}", boards.map(find, frames), total=len(frames)
    )
    views = {frame: one for frame, one in zip(frames, looked, strict=True) if one is not None}
    if len(views) < FEWEST_BOARDS:
        raise InvalidInput(
            f"{boards.path}: {len(views)} of {len(frames)} frames show a whole chessboard of "
            f"{corners[0]}x{corners[1]} inner corners, and {FEWEST_BOARDS} are needed."
        )
    board = np.array([(x, y, 0) for y in range(corners[1]) for x in range(corners[0])], np.float32)
    _, matrix, distortion, *_, residuals = cv2.calibrateCameraExtended(
        [board] * len(views), list(views.values()), boards.size[::-1], np.eye(3), np.zeros(5),
        flags=cv2.CALIB_FIX_K3,  # which swings wildly where no board was held
    )  # fmt: skip
    camera = Camera(boards.size, matrix, distortion)
    return camera, dict(zip(views, residuals.ravel().tolist(), strict=True))


def fit_ground(colour: Camera, events: Camera, pairs: Path) -> tuple[Rig, dict[int, float]]:
    """The rig, and the residual of each line's pair, in pixels of the event camera."""
    rows = read_rows(pairs, PointPair)
    points = np.array([msgspec.structs.astuple(one) for one in rows.values()])
    source, target = colour.undistorted(points[:, :2]), events.undistorted(points[:, 2:])
    spreads = np.linalg.svd(target - target.mean(axis=0), compute_uv=False)
    is_spread = len(rows) >= 4 and spreads[1] > 0.02 * spreads[0]
    homography = cv2.findHomography(source, target)[0] if is_spread else None
    if homography is None or np.linalg.matrix_rank(homography) < 3:
        raise InvalidInput(f"{pairs} needs four or more pairs that do not lie on one line.")
    moved = cv2.perspectiveTransform(source[:, None], homography).reshape(-1, 2)
    residuals = np.linalg.norm(moved - target, axis=1)
    return Rig(colour, events, homography), dict(zip(rows, residuals.tolist(), strict=True))
