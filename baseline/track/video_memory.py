"""SORT over the masks that SAM 2's video memory carries forward. It stands in for XMem."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2VideoInferenceSession

from baseline.frames import Frame
from baseline.networks import hub
from baseline.networks.common import DEVICE, half_precision
from baseline.track.mask_sort import MaskSort, Memory
from evaluator.support.arrays import Array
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
            masks[track] = Mask.crop(self._logits(session, run_mem_encoder=False) > 0)
        return masks

    @torch.inference_mode()
    def follow(self, frame: Frame, given: dict[int, Mask]) -> dict[int, Mask]:
        """Masks that do not overlap. It remembers its own, and starts a track at each given one."""
        self._frame, self._pixels = frame, hub.as_input([frame.view(self._view)], self._size)
        highest, owners = np.zeros(frame.size, np.float32), np.zeros(frame.size, int)
        for track, session in self._sessions.items():
            logits = self._logits(session)
            owners[logits > highest], highest = track, np.maximum(logits, highest)
            self._forget(session)
        for track, mask in given.items():
            self._sessions[track] = self._new_session()
            self._prompt(track, mask)
            owners[mask.window][mask.pixels] = track
        return Mask.from_labels(owners)

    @torch.inference_mode()
    def remember(self, masks: dict[int, Mask]) -> None:
        self._sessions = {
            track: self._sessions.get(track) or self._new_session() for track in masks
        }
        for track, mask in masks.items():
            self._prompt(track, mask)

    def _prompt(self, track: int, mask: Mask) -> None:
        session, now = self._sessions[track], self._frame.index
        session.cache = self._encoded
        pixels = torch.from_numpy(mask.to_array(self._frame.size))[None, None].float()
        session.add_mask_inputs(session.obj_id_to_idx(track), now, pixels)
        session.obj_with_new_inputs = [track]
        self._step(session)
        session.remove_mask_inputs(0, now)
        self._forget(session)

    def _forget(self, session: Any) -> None:
        session.processed_frames.clear()
        outputs = session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        outputs.pop(self._frame.index - REMEMBERED_FRAMES, None)

    def _logits(self, session: Any, **options: Any) -> Array:
        logits = self._step(session, **options).pred_masks[0, 0].float().cpu()
        return np.asarray(cv2.resize(logits.numpy(), self._frame.size[::-1]))

    def _step(self, session: Any, **options: Any) -> Any:
        with half_precision():
            return self._network(session, self._frame.index, self._pixels, **options)

    def _new_session(self) -> Any:
        devices = ("inference_device", "inference_state_device", "video_storage_device")
        options: Any = dict.fromkeys(devices, DEVICE)
        return Sam2VideoInferenceSession(dtype=torch.float32, **options)
