"""COCO-video, with one annotation for each mask, becomes a dataset of tracks."""

import msgspec
from msgspec import Raw, Struct

from evaluator import limits
from evaluator.errors import InvalidInput, shown
from evaluator.formats.json.documents import Category, Dataset, Id, SequenceId, Track, Video
from evaluator.manifest import id_key, spelling

MOST_ENTRIES = limits.SUBMISSION_BYTES // len("null,")
FORM = (
    "COCO-video has `images`, each with `video_id` and `frame_id`, and `annotations`, each with "
    "`image_id`, `instance_id`, `category_id` and `segmentation`."
)


class Image(Struct, gc=False):
    id: Id
    video_id: Id
    frame_id: float | None = None
    frame_index: float | None = None  # TAO's name for it
    width: int | None = None
    height: int | None = None


class Annotation(Struct, gc=False):
    image_id: Id
    segmentation: Raw
    category_id: Id | None = None
    instance_id: Id | None = None
    track_id: Id | None = None  # TAO's name for it
    iscrowd: Id | bool | None = None


class Document(Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]
    videos: list[Video] = []


class _Outline(Struct):
    images: list[Raw]
    annotations: list[Raw]


def is_coco_video(data: bytes) -> bool:
    if not data[:100].lstrip().startswith(b"{"):
        return False
    try:
        outline = msgspec.json.decode(data, type=_Outline)
    except msgspec.DecodeError, RecursionError:
        return False
    has_tracks = any(b'"segmentations"' in bytes(one) for one in outline.annotations[:1])
    return bool(outline.images) and not has_tracks


def as_dataset(document: Document) -> Dataset:
    """A video's frames are its images. A track is an instance in one video and category."""
    images = _images_by_video(document.images)
    videos = {id_key(one.id): one for one in document.videos}
    places: dict[str, tuple[Video, int]] = {}
    for key, own in images.items():
        video = videos.setdefault(key, Video(own[0].video_id))
        video.length = len(own)
        video.height, video.width = own[0].height or video.height, own[0].width or video.width
        for frame, image in enumerate(own):
            if places.setdefault(id_key(image.id), (video, frame)) != (video, frame):
                raise InvalidInput(f"Several images have the id {shown(image.id)}.")
    annotations = _tracks(document.annotations, places)
    filmed = [video for key, video in videos.items() if key in images]
    return Dataset(annotations, filmed, document.categories)


def _images_by_video(images: list[Image]) -> dict[str, list[Image]]:
    frames: dict[str, dict[float, Image]] = {}
    for image in images:
        frame = image.frame_index if image.frame_id is None else image.frame_id
        if frame is None:
            raise InvalidInput(f"Image {shown(image.id)} has no `frame_id`. {FORM}")
        if frames.setdefault(id_key(image.video_id), {}).setdefault(frame, image) is not image:
            raise InvalidInput(f"Video {shown(image.video_id)} has frame {frame:g} twice.")
    return {key: [own[frame] for frame in sorted(own)] for key, own in frames.items()}


def _tracks(annotations: list[Annotation], places: dict[str, tuple[Video, int]]) -> list[Track]:
    """An instance that occurs twice in an image gets a second track of the same id."""
    tracks: list[tuple[Track, int, dict[int, Raw]]] = []
    parts: dict[tuple[Id, str, str], list[dict[int, Raw]]] = {}
    for number, one in enumerate(annotations):
        instance = one.track_id if one.instance_id is None else one.instance_id
        if instance is None:
            raise InvalidInput(f"Annotation {number} has no `instance_id`. {FORM}")
        if id_key(one.image_id) not in places:
            raise InvalidInput(
                f"Annotation {number} has image_id {shown(one.image_id)}, which `images` lacks."
            )
        video, frame = places[id_key(one.image_id)]
        own = parts.setdefault((video.id, id_key(instance), id_key(one.category_id)), [])
        masks = next((part for part in own if frame not in part), None)
        if masks is None:
            own.append(masks := {})
            track = Track(SequenceId(spelling(video.id)), one.category_id, instance, instance)
            track.iscrowd = one.iscrowd
            tracks.append((track, video.length or 0, masks))
            if len(tracks) > limits.TRACKS or len(own) > limits.MASKS_PER_FRAME:
                raise InvalidInput(
                    f"There are more than the limit of {limits.TRACKS:,} instances, or of "
                    f"{limits.MASKS_PER_FRAME:,} masks in an image."
                )
        masks[frame] = one.segmentation
    if annotations and all(bytes(one.segmentation) in (b"[]", b"null") for one in annotations):
        raise InvalidInput("The annotations have boxes only, and no masks in `segmentation`.")
    if sum(length for _, length, _ in tracks) > MOST_ENTRIES:
        raise InvalidInput(f"Instances times frames are more than the limit of {MOST_ENTRIES:,}.")
    for track, length, masks in tracks:
        track.segmentations = Raw(msgspec.json.encode([masks.get(n) for n in range(length)]))
    return [track for track, _, _ in tracks]
