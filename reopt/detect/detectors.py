"""The papers' two detectors behind one interface. Only this module imports torch."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
import torchvision
from PIL.Image import Image

from reopt.data.builtin_labels import COCO
from reopt.data.geometry import from_centres, from_corners
from reopt.data.labels import Labels, checked
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError, SettingError

_ALIASES = {"fasterrcnn": "fasterrcnn_resnet50_fpn", "detr": "facebook/detr-resnet-50"}
_COCO_OUTPUTS = 91
_BOXES_AN_IMAGE = 100


@dataclass(frozen=True)
class Found:
    """One picture's boxes."""

    xywh: Floats
    score: Floats
    label: Ints
    """Positions in the detector's labels."""
    probabilities: Floats | None = None


class Detector(Protocol):
    """A model that is ready to run."""

    labels: Labels

    def __call__(self, pictures: list[Image]) -> list[Found]: ...


def load_detector(name: str, weights: Path | None, labels: Labels | None, device: str | None) -> Detector:
    """A detector by its short name, a torchvision model's name, or a Hugging Face name or folder."""
    name = _ALIASES.get(name.lower().replace("-", "").replace("_", ""), name)
    if name.startswith("fasterrcnn_") and name in torchvision.models.list_models():
        return _FasterRcnn(name, weights, labels, _device(device))
    if "/" in name or Path(name).is_dir():
        return _Detr(name, weights, labels, _device(device))
    raise SettingError(
        f"There is no detector {name!r}. Give fasterrcnn, detr, or a DETR model's name or folder."
    )


def _device(name: str | None) -> torch.device:
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name or best).device
    except (RuntimeError, AssertionError) as error:
        raise SettingError(
            f"The device {name!r} cannot be used ({_first_line(error)}). Try --device cpu."
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]


def _state(path: Path) -> Any:
    """The tensors of a weights file. Code in it is never run."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (
        OSError,
        RuntimeError,
        EOFError,
        ValueError,
        KeyError,
        IndexError,
        pickle.UnpicklingError,
    ) as error:
        cure = "Save them with torch.save(model.state_dict(), FILE)."
        raise InputError(path, f"cannot be read as plain weights ({_first_line(error)}). {cure}") from None
    if not isinstance(state, dict):
        raise InputError(path, "holds no state dict. Save it with torch.save(model.state_dict(), FILE).")
    return state.get("model", state.get("state_dict", state))


def _load_state(model: Any, state: Any, path: Path, name: str) -> None:
    try:
        model.load_state_dict(state)
    except (RuntimeError, TypeError):
        raise InputError(
            path, f"does not hold the weights of {name}. Give its model's name as --detector."
        ) from None


def _freeze_as_saved(model: Any, state: Any) -> None:
    """Batch norms that count no batches were frozen, as COCO's weights are. Those have an ε of 0."""
    if any(str(key).endswith("num_batches_tracked") for key in state):
        return
    for name, layer in list(model.named_modules()):
        if isinstance(layer, torch.nn.BatchNorm2d):
            parent, _, child = name.rpartition(".")
            frozen = torchvision.ops.FrozenBatchNorm2d(layer.num_features, eps=0.0)
            setattr(model.get_submodule(parent), child, frozen)


def _numbered(labels: Labels, outputs: range, name: str) -> Labels:
    """The given labels under the model's own numbers. A list from 0 may leave out the background."""
    if set(labels.ids) <= set(outputs):
        return labels
    if sorted(labels.ids) == list(range(len(outputs))):
        return Labels(labels.names, tuple(key + outputs[0] for key in labels.ids))
    raise SettingError(
        f"{name} gives classes {outputs[0]} to {outputs[-1]}, and --labels has other ids. Check it."
    )


class _FasterRcnn:
    def __init__(self, name: str, weights: Path | None, labels: Labels | None, device: torch.device) -> None:
        settings = {
            "box_score_thresh": 0.0,
            "box_detections_per_img": _BOXES_AN_IMAGE,
            "weights_backbone": None,
        }
        outputs = _COCO_OUTPUTS
        if weights is None:
            try:
                model = torchvision.models.get_model(name, weights="DEFAULT", **settings)
            except OSError as error:
                raise SettingError(
                    f"The weights of {name} cannot be fetched ({error}). Give --weights."
                ) from None
        else:
            state = _state(weights)
            outputs = len(state.get("roi_heads.box_predictor.cls_score.bias", range(outputs)))
            model = torchvision.models.get_model(name, weights=None, num_classes=outputs, **settings)
            if name == _ALIASES["fasterrcnn"]:
                _freeze_as_saved(model, state)
            _load_state(model, state, weights, name)
        if labels is None and outputs != _COCO_OUTPUTS:
            raise SettingError(
                f"{weights} has {outputs - 1} classes, which are not COCO's. Name them with --labels."
            )
        self.labels = _numbered(labels or COCO, range(1, outputs), name)
        self._position = np.full(outputs, -1)
        self._position[list(self.labels.ids)] = np.arange(len(self.labels))
        self._model, self._device = model.eval().to(device), device

    @torch.inference_mode()
    def __call__(self, pictures: list[Image]) -> list[Found]:
        to_tensor = torchvision.transforms.functional.to_tensor
        found = []
        for output in self._model([to_tensor(picture).to(self._device) for picture in pictures]):
            boxes, score, ids = (output[name].cpu().numpy() for name in ("boxes", "scores", "labels"))
            real = self._position[ids] >= 0  # The model has outputs for the gaps in COCO's ids, too.
            found.append(Found(from_corners(boxes[real]), score[real], self._position[ids[real]]))
        return found


class _Detr:
    def __init__(self, name: str, weights: Path | None, labels: Labels | None, device: torch.device) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if config.model_type != "detr":
                raise SettingError(
                    f"{name} is a {config.model_type} model. Run it yourself, and see from_transformers."
                )
            model = transformers.DetrForObjectDetection.from_pretrained(name)
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise SettingError(
                f"{name} cannot be loaded ({_first_line(error)}). Check the name and the network."
            ) from None
        if weights is not None:
            _load_state(model, _state(weights), weights, name)
        own = Labels(tuple(config.id2label.values()), tuple(config.id2label))
        if config.num_labels == _COCO_OUTPUTS and tuple(map(config.id2label.get, COCO.ids)) == COCO.names:
            own = COCO  # It also names the gaps in COCO's ids, such as `hat`, which it never learned.
        self.labels = _numbered(labels, range(config.num_labels), name) if labels else checked(own, name)
        self._model, self._device = model.eval().to(device), device

    @torch.inference_mode()
    def __call__(self, pictures: list[Image]) -> list[Found]:
        output = self._model(**self._processor(images=pictures, return_tensors="pt").to(self._device))
        # The softmax takes in "no object", so a row's probabilities add up to less than 1.
        probabilities = output.logits.float().softmax(-1).cpu().numpy()[..., list(self.labels.ids)]
        boxes = output.pred_boxes.float().cpu().numpy()
        return [
            Found(
                from_centres(centres) * np.tile(picture.size, 2),
                chances.max(axis=1),
                chances.argmax(axis=1),
                chances,
            )
            for picture, centres, chances in zip(pictures, boxes, probabilities, strict=True)
        ]
