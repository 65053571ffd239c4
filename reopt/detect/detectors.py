"""Faster R-CNN, DETR and OWL-ViT behind one interface. Only this module imports torch."""

import pickle
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
import torchvision
from PIL.Image import Image
from torch.nn.functional import normalize

from reopt.data.builtin_labels import COCO
from reopt.data.geometry import from_centres, from_corners
from reopt.data.labels import Labels, checked
from reopt.data.translation import Translation
from reopt.detect.found import BOXES_AN_IMAGE, Found
from reopt.detect.prompts import Prompts
from reopt.support.arrays import Floats
from reopt.support.errors import InputError, SettingError
from reopt.support.odds import sigmoid

_ALIASES = {
    "fasterrcnn": "fasterrcnn_resnet50_fpn",
    "detr": "facebook/detr-resnet-50",
    "owlvit": "google/owlvit-base-patch32",
}
_COCO_OUTPUTS = 91
_TEXTS_AT_A_TIME = 64


class Detector(Protocol):
    """A model that is ready to run."""

    labels: Labels

    def __call__(self, pictures: list[Image]) -> list[Found]: ...


def load_detector(
    name: str, weights: Path | None, labels: Labels | Translation | None, device: str | None
) -> Detector:
    """A detector by its short name, a torchvision model's name, or a Hugging Face name or folder."""
    name = _ALIASES.get(name.lower().replace("-", "").replace("_", ""), name)
    if name.startswith("fasterrcnn_") and name in torchvision.models.list_models():
        return _FasterRcnn(name, weights, _fixed_classes(labels, name), _device(device))
    if "/" not in name and not Path(name).is_dir():
        raise SettingError(
            f"There is no detector {name!r}. "
            "Give fasterrcnn, detr, owlvit, or the name or folder of a DETR or OWL-ViT model."
        )
    kind = _pretrained("AutoConfig", name).model_type
    if kind == "detr":
        return _Detr(name, weights, _fixed_classes(labels, name), _device(device))
    if kind != "owlvit":
        raise SettingError(f"{name} is a {kind} model. Run it yourself, and see from_transformers.")
    if labels is None:
        raise SettingError(f"{name} finds what it is asked for. Give --labels: a list of names, or a map.")
    return OwlVit(name, weights, Prompts(labels), _device(device))


def _fixed_classes(labels: Labels | Translation | None, name: str) -> Labels | None:
    if isinstance(labels, Translation):
        raise SettingError(
            f"{name} has fixed classes, so --labels cannot be a map. Leave it out, and give the map as "
            "--translate when the output is read."
        )
    return labels


def _pretrained(loader: str, name: str) -> Any:
    """What that class of `transformers` loads. Code that comes with a model is never run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"{name} cannot be loaded ({_first_line(error)}). Check the name and the network."
        ) from None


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
            "box_detections_per_img": BOXES_AN_IMAGE,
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
        model = _pretrained("DetrForObjectDetection", name)
        self._processor, config = _pretrained("AutoImageProcessor", name), model.config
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


class Seen(NamedTuple):
    """All that OWL-ViT takes from one picture. It does not depend on what is asked."""

    xywh: Floats
    weights: Floats
    offsets: Floats

    def answer(self, prompts: Prompts, queries: Floats) -> Found:
        """A box's log-odds are a linear function of a text's embedding."""
        return prompts.best(self.xywh, sigmoid(self.weights @ queries.T + self.offsets))


class OwlVit:
    """An open-vocabulary detector (Minderer et al., ECCV 2022). Its texts are embedded only once."""

    def __init__(self, name: str, weights: Path | None, prompts: Prompts, device: torch.device) -> None:
        model = _pretrained("OwlViTForObjectDetection", name)
        if weights is not None:
            _load_state(model, _state(weights), weights, name)
        self._processor = _pretrained("AutoProcessor", name)
        self._model, self._device = model.eval().to(device), device
        self.labels, self._prompts, self._queries = prompts.labels, prompts, self.embed(prompts.texts)

    def __call__(self, pictures: list[Image]) -> list[Found]:
        return [seen.answer(self._prompts, self._queries) for seen in self.see(pictures)]

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> Floats:
        """A vector of length 1 for each text, of which the model reads only the first 14 tokens."""
        model, embeddings = self._model.owlvit, []
        for first in range(0, len(texts), _TEXTS_AT_A_TIME):
            tokens = self._processor.tokenizer(
                texts[first : first + _TEXTS_AT_A_TIME],
                padding=True,
                truncation=True,
                max_length=model.config.text_config.max_position_embeddings,
                return_tensors="pt",
            )
            embeddings.append(model.text_projection(model.text_model(**tokens.to(self._device))[1]))
        return np.asarray(normalize(torch.cat(embeddings).float()).cpu())

    @torch.inference_mode()
    def see(self, pictures: list[Image]) -> list[Seen]:
        """Nearly all of the work."""
        pixels = self._processor.image_processor(images=pictures, return_tensors="pt")["pixel_values"]
        grid = self._model.image_embedder(pixel_values=pixels.to(self._device))[0]
        patches, head = grid.flatten(1, 2), self._model.class_head
        scale = head.elu(head.logit_scale(patches)) + 1
        parts = (
            self._model.box_predictor(patches, grid),
            scale * normalize(head.dense0(patches), dim=-1),
            scale * head.logit_shift(patches),
        )
        arrays = (part.float().cpu().numpy() for part in parts)
        return [
            Seen(from_centres(centres) * np.tile(picture.size, 2), weights, offsets)
            for picture, centres, weights, offsets in zip(pictures, *arrays, strict=True)
        ]
