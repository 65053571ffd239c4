"""What an export is asked for, and the form in which a saved S remembers that."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from kgstore.knowledge.meaning.vocabulary import Label
from kgstore.knowledge.names import LabelMap
from kgstore.walks.settings import Walk
from reopt.support.errors import SettingError

SourceName = Literal["conceptnet", "frequency", "hybrid"]


@dataclass(frozen=True)
class Request:
    """The arguments of `Store.export_s`, read and checked."""

    source: SourceName
    labels: Sequence[Label] | None
    datasets: Sequence[str]
    mapping: LabelMap | None
    allow_missing: bool
    gamma: float | None
    walk: Walk

    def __post_init__(self) -> None:
        if self.source not in get_args(SourceName):
            raise SettingError(
                f"There is no source {self.source!r}. Choose {', '.join(get_args(SourceName))}."
            )
        if self.gamma is not None and self.source != "hybrid":
            raise SettingError("--gamma goes only with --source hybrid.")
        if self.walk.directed and self.source != "conceptnet":
            raise SettingError("--directed goes only with --source conceptnet: counts have no direction.")

    def to_json(self) -> str:
        """This is part of the stored format. It lacks the engine, since both give the same S."""
        return json.dumps(
            {
                "source": self.source,
                "labels": None if self.labels is None else list(map(_stored_label, self.labels)),
                "datasets": list(self.datasets),
                "mapping": dict(self.mapping or {}),
                "allow_missing": bool(self.allow_missing),
                "gamma": None if self.gamma is None else float(self.gamma),
                "restart": float(self.walk.restart),
                "directed": bool(self.walk.directed),
                "weighted": bool(self.walk.weighted),
            }
        )

    @classmethod
    def from_json(cls, text: str) -> "Request":
        stored = json.loads(text)
        return cls(
            stored["source"],
            None if stored["labels"] is None else [_label(*each) for each in stored["labels"]],
            stored["datasets"],
            stored["mapping"],
            stored["allow_missing"],
            stored["gamma"],
            Walk(stored["restart"], stored["directed"], stored["weighted"]),
        )


def _stored_label(label: Label) -> list[object]:
    return [label.name, label.synset, label.synonyms, label.definition, label.broader]


def _label(name: str, synset: str, synonyms: list[str], definition: str, broader: list[str]) -> Label:
    return Label(name, synset=synset, synonyms=tuple(synonyms), definition=definition, broader=tuple(broader))
