"""Image files, and folders of them."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from evaluator.errors import InvalidInput, shown
from evaluator.formats.files import counting_order
from evaluator.formats.png.images import HOW_TO_SAVE
from evaluator.support.arrays import Array
from recordings.files.kinds import it_is

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def image_files(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    files = [path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes]
    if not files:
        raise InvalidInput(f"{folder} holds no images ({', '.join(suffixes)}).")
    return sorted(files, key=lambda path: counting_order(path.name))


def has_images(folder: Path) -> bool:
    return any(path.suffix.lower() in SUFFIXES for path in folder.glob("[!.]*"))


def open_folder(folder: Path) -> tuple[list[Path], tuple[int, int]]:
    """A folder's images in order, and the height and width of the first."""
    files = image_files(folder)
    height, width, _ = read_image(files[0]).shape
    return files, (height, width)


def write_image(path: Path, image: Array) -> None:
    """Writes grey or BGR. On Windows, `cv2.imwrite` fails for paths that are not ASCII."""
    cv2.imencode(path.suffix, image)[1].tofile(path)


def read_image(path: Path, size: tuple[int, int] | None = None) -> Array:
    """An image file as 8-bit RGB."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if len(data) else None
    if image is None:
        raise InvalidInput(f"{path} is not an image, or it is damaged.{it_is(path)}")
    return _of_size(image, size, path)


def read_labels(path: Path, size: tuple[int, int]) -> tuple[Array, str]:
    """A grey image's values or a palette's indices, and Pillow's mode. 1 bit gives 0 and 255."""
    try:
        with Image.open(path) as stored:
            image = stored.convert("L") if stored.mode == "1" else stored
            labels = np.asarray(image).astype(np.int32)
    except OSError as error:
        raise InvalidInput(f"{path} is not an image, or it is damaged ({shown(error)}).") from None
    if labels.ndim != 2:
        raise InvalidInput(f"{path} has colours, which are no ids. {HOW_TO_SAVE}")
    return _of_size(labels, size, path), image.mode


def _of_size(image: Array, size: tuple[int, int] | None, path: Path) -> Array:
    if size and image.shape[:2] != size:
        raise InvalidInput(
            f"{path} is {image.shape[1]}x{image.shape[0]}, but the frames are {size[1]}x{size[0]}."
        )
    return image
