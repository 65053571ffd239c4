"""Several steps as one, for a shard job or a command."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

from reopt.data.detections import Detections
from reopt.data.rules import Rules
from reopt.data.translation import Translation
from reopt.methods.rules.applying import apply_rules
from reopt.methods.translating import translate
from reopt.model.model import Model


class Step(Protocol):
    """A model, an update, or anything else that changes detections image by image."""

    @property
    def fingerprint(self) -> str:
        """Text that changes whenever the result may."""

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections: ...


@dataclass(frozen=True)
class Translating:
    """A map as a step."""

    translation: Translation

    @property
    def fingerprint(self) -> str:
        return _hash([entry[:3] for entry in self.translation.entries])

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        return translate(detections, self.translation, ignore_unknown)


@dataclass(frozen=True)
class Ruling:
    """Rules as a step."""

    rules: Rules

    @property
    def fingerprint(self) -> str:
        return _hash((self.rules.clauses, self.rules.scenes))

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        return apply_rules(detections, self.rules, ignore_unknown)


@dataclass(frozen=True)
class Applying:
    """A model with its options."""

    model: Model
    check: bool = True
    rules: Rules | None = None

    @property
    def fingerprint(self) -> str:
        return self.model.fingerprint + (f" {Ruling(self.rules).fingerprint}" if self.rules else "")

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        return self.model.rescore(detections, ignore_unknown, check=self.check, rules=self.rules)


@dataclass(frozen=True)
class Chain:
    """Each step takes the result of the one before."""

    steps: tuple[Step, ...]

    @property
    def fingerprint(self) -> str:
        return " ".join(step.fingerprint for step in self.steps)

    def rescore(self, detections: Detections, ignore_unknown: bool = False) -> Detections:
        for step in self.steps:
            detections = step.rescore(detections, ignore_unknown)
        return detections


def _hash(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()
