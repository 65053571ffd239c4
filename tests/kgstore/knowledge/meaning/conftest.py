import pytest

from tests.kgstore.samples import facts_file
from tests.kgstore.small_wordnet import write_wordnet


@pytest.fixture(scope="module")
def kept():
    return []


@pytest.fixture
def small(kept, request, tmp_path):
    """The store, with the small WordNet alone. A module's tests share the import, so none may use `store`."""
    if not kept:
        kept.append(request.getfixturevalue("store"))
        kept[0].import_wordnet(write_wordnet(tmp_path / "wordnet"))
    return kept[0]


@pytest.fixture
def tell(small, tmp_path):
    """Import own facts such as "reach truck,IsA,forklift"."""

    def import_facts(*facts):
        small.import_edges(facts_file(tmp_path / "own.csv", [[*fact.split(","), 1] for fact in facts]), "own")

    yield import_facts
    small.drop("own")
