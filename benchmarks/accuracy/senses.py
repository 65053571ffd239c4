"""How often a label gets the synset that its vocabulary's authors gave it, from the names alone."""

import json
from pathlib import Path

from timm.data import ImageNetInfo

import kgstore
from benchmarks.accuracy.sense_weights import LVIS, is_development
from benchmarks.accuracy.sets import table
from kgstore.db.runs import View
from kgstore.knowledge.meaning.senses import choices, meanings
from kgstore.knowledge.meaning.taxonomy import Taxonomy
from kgstore.knowledge.meaning.vocabulary import Label


def imagenet(store: kgstore.Store) -> list[tuple[str, str]]:
    """The first word of each class, with its sense. timm has a class's words and its definition."""
    info, senses = ImageNetInfo(), {}
    for name, words, definition in store.query("MATCH (s:Sense) RETURN s.name, s.words, s.definition").rows:
        senses.setdefault(", ".join(words), []).append((definition, name))
    found = []
    for key in info.label_names():
        words, _, gloss = info.label_name_to_description(key, detailed=True).partition(": ")
        (sense,) = [name for definition, name in senses[words] if gloss.startswith(definition)]
        found.append((words.partition(", ")[0], sense))
    return found


def hits(store: kgstore.Store, vocabulary: list[tuple[str, str]]) -> list[tuple[bool, bool]]:
    """For each label, whether its name's first sense is right, and whether the chosen one is."""
    taxonomy, labels = Taxonomy(View.of(store.database)), [Label(name) for name, _ in vocabulary]
    first = [next(iter(choice.senses), None) for choice in choices(taxonomy, labels)]
    chosen = [meaning.sense for meaning in meanings(taxonomy, labels)]
    return [
        tuple(bool(sense) and sense.name == right for sense in pair)
        for (_, right), *pair in zip(vocabulary, first, chosen, strict=True)
    ]


def measure(store: kgstore.Store, data: Path, work: Path) -> str:
    categories = json.loads((data / LVIS).read_text())
    lvis = hits(store, [(each["name"], each["synset"]) for each in categories])
    fitted = list(map(is_development, categories))
    parts = {
        "LVIS": lvis,
        "Its odd ids, on which the weights were fitted": [
            hit for hit, at in zip(lvis, fitted, strict=True) if at
        ],
        "Its even ids, held out": [hit for hit, at in zip(lvis, fitted, strict=True) if not at],
        "ImageNet, unseen": hits(store, imagenet(store)),
    }
    rows = []
    for name, its in parts.items():
        first, chosen = (sum(column) / len(its) for column in zip(*its, strict=True))
        rows.append([name, f"{len(its):,}", f"{first:.1%}", f"**{chosen:.1%}**"])
    return table(["Right senses", "Labels", "WordNet's first", "Chosen"], rows)
