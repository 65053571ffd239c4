"""Which relations are negative."""

import pytest

from kgstore.db.spelling import CONCEPTNET_RELATIONS, is_negative
from tests.kgstore.oracles import NEGATIVE

PHRASES = [
    "not at location",
    "never in",
    "is not near",
    "has no",
    "no part of",
    "sold without",
    "does not have",
]


@pytest.mark.parametrize("phrase", PHRASES)
@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_a_negation_counts_in_any_case_and_joining(phrase, case):
    for joint in (" ", "_", "-", ".", ""):
        assert is_negative(case(phrase).replace(" ", joint)), joint


def test_other_negations():
    others = [
        "cannot hold",
        "can't hold",
        "ISN’T IN",
        "doesnt_need",
        "NOTAtLocation",
        "/r/NotIsA",
        "distinct from",
    ]
    assert [relation for relation in others if not is_negative(relation)] == []


def test_words_that_only_contain_one_are_positive():
    others = [
        "notifies",
        "north of",
        "NOTABLE_FOR",
        "annotates",
        "knot",
        "NoseOf",
        "open at noon",
        "whenever",
        "Needs",
    ]
    assert list(filter(is_negative, others)) == []


def test_conceptnets_own():
    assert set(filter(is_negative, CONCEPTNET_RELATIONS)) == set(NEGATIVE)
