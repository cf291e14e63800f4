"""SORT over the masks that SAM 2's video memory carries forward. It stands in for XMem."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from transformers import Sam2VideoInferenceSession

from baseline.frames import Frame
from baseline.networks import hub
from baseline.networks.common import DEVICE, half_precision
from baseline.track.mask_sort import MaskSort, Memory
from recordings import Mask

REMEMBERED_FRAMES = 16  # as far back as SAM 2 looks, apart from a track's first frame


@dataclass
class MemorySort(MaskSort):
    model: str = "facebook/sam2.1-hiera-large"
    size: int = hub.NATIVE_SIZE
    view: str = "frames"
    propagate: bool = True

    def load(self, weights: Path | None) -> None:
        self._network = hub.load_sam(self.model, self.size, video=True) if self.propagate else None

    def new_memory(self) -> Memory:
        return VideoMemory(self._network, self.size, self.view) if self._network else Memory()


class VideoMemory(Memory):
    """SAM 2's memory, with a session for each track, since no session can drop an object."""

    def __init__(self, network: Any, size: int, view: str) -> None:
        self._network, self._size, self._view = network, size, view
        self._sessions: dict[int, Any] = {}
        self._encoded = self._new_session().cache

    @torch.inference_mode()
    def predict(self, frame: Frame) -> dict[int, Mask]:
        self._frame, self._pixels = frame, hub.as_input([frame.view(self._view)], self._size)
        masks = {}
        for track, session in self._sessions.items():
            logits = self._step(session, run_mem_encoder=False).pred_masks[0, 0].float().cpu()
            masks[track] = Mask.crop(cv2.resize(logits.numpy(), frame.size[::-1]) > 0)
        return masks

    @torch.inference_mode()
    def remember(self, masks: dict[int, Mask]) -> None:
        now = self._frame.index
        self._sessions = {
            track: self._sessions.get(track) or self._new_session() for track in masks
        }
        for track, session in self._sessions.items():
            session.cache = self._encoded
            pixels = torch.from_numpy(masks[track].to_array(self._frame.size))[None, None].float()
            session.add_mask_inputs(session.obj_id_to_idx(track), now, pixels)
            session.obj_with_new_inputs = [track]
            self._step(session)
            session.remove_mask_inputs(0, now)
            session.processed_frames.clear()
            session.output_dict_per_obj[0]["non_cond_frame_outputs"].pop(
                now - REMEMBERED_FRAMES, None
            )

    def _step(self, session: Any, **options: Any) -> Any:
        with half_precision():
            return self._network(session, self._frame.index, self._pixels, **options)

    def _new_session(self) -> Any:
        devices = ("inference_device", "inference_state_device", "video_storage_device")
        options: Any = dict.fromkeys(devices, DEVICE)
        return Sam2VideoInferenceSession(dtype=torch.float32, **options)
