"""Fit the weights in kgstore/knowledge/meaning/evidence.py, and print them.

It learns from the development half of LVIS, alone and in lists of 75, and from the small vocabularies below,
whose senses are model-labelled. The other half of LVIS takes part only as unlabelled company.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from scipy import optimize

import kgstore
from kgstore.db.runs import View
from kgstore.knowledge.meaning import evidence
from kgstore.knowledge.meaning.senses import choices, in_context
from kgstore.knowledge.meaning.taxonomy import Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label

LVIS = "formats/vocabularies/lvis_v1_train_cat_info.json"
SET_BY_HAND = ("other names", "definition")
"""LVIS's synonyms and definitions are copied from WordNet, so they cannot say how far to trust others'."""
SMALL = Path(__file__).with_name("small_vocabularies.txt")
_ROUNDS, _SHRINKAGE = 3, 0.7

Vocabulary = list[tuple[str, list[str]]]


def is_development(category: dict) -> bool:
    return category["id"] % 2 == 1


def vocabularies(data: Path) -> list[tuple[Vocabulary, float]]:
    """Names with their right senses, and how much each vocabulary's labels count."""
    lvis = [
        (each["name"], [each["synset"]] * is_development(each))
        for each in json.loads((data / LVIS).read_text())
    ]
    known = random.Random(0).sample([pair for pair in lvis if pair[1]], 600)
    lines = [line.split() for line in SMALL.read_text().splitlines() if not line.startswith("#")]
    small = [[(name, senses) for name, *senses in (word.split("=") for word in line)] for line in lines]
    return [
        (lvis, 1),
        *((known[at : at + 75], 0.4) for at in range(0, 600, 75)),
        *((each, 1.5) for each in small),
    ]


def cases(taxonomy: Taxonomy, data: Path) -> list[tuple[list[dict], list[bool], float, str]]:
    """For each label with a choice: its candidates' evidence, which are right, its weight and its name."""
    found = []
    for vocabulary, weight in vocabularies(data):
        made = in_context(taxonomy, choices(taxonomy, [Label(name) for name, _ in vocabulary]))
        for choice, (name, right) in zip(made, vocabulary, strict=True):
            if any(is_right := [sense.name in right for sense in choice.senses]) and len(is_right) > 1:
                found.append((choice.evidence, is_right, weight, name))
    return found


def fitted(found: list) -> dict[str, float]:
    """Conditional logistic regression."""
    names = list(evidence.WEIGHTS)
    x = np.array([[each.get(name, 0) for name in names] for case in found for each in case[0]], float)
    right, weight = np.concatenate([case[1] for case in found]), np.array([case[2] for case in found])
    label = np.repeat(np.arange(len(found)), [len(case[1]) for case in found])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(x @ weights)
        total, hit = np.bincount(label, odds), np.bincount(label, odds * right)
        slope = x.T @ (weight[label] * odds * (1 / total[label] - right / hit[label]))
        return weight @ np.log(total / hit) + _SHRINKAGE * weights @ weights / 2, slope + _SHRINKAGE * weights

    bounds = [(value, value) if name in SET_BY_HAND else (-5, 5) for name, value in evidence.WEIGHTS.items()]
    best = optimize.minimize(loss, list(evidence.WEIGHTS.values()), jac=True, bounds=bounds).x
    return dict(zip(names, best.round(1).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy.sense_weights", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real data")
    data = parser.parse_args().data
    with kgstore.temporary_store() as store:
        store.import_wordnet()
        taxonomy = Taxonomy(View.of(store.database))
        for _ in range(_ROUNDS):  # The walks start from chances that depend on the weights.
            evidence.WEIGHTS.update(fitted(cases(taxonomy, data)))
    print(json.dumps(evidence.WEIGHTS, indent=4))


if __name__ == "__main__":
    main()
