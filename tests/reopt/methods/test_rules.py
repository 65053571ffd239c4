import itertools
import json
import logging
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from reopt import InputError, Rule, Rules
from tests.commands import call
from tests.scenes import detections_of, random_scenes, truth_of
from tests.synthetic import fitted, fresh, write_scenes

LABELS = ["surfboard", "oven", "helmet", "man", "woman"]
HEAD, BODY, AWAY = [10, 10, 10, 10], [5, 15, 20, 60], [200, 200, 20, 60]
NEEDS_SOMEONE = [Rule("helmet", "needs", other, 1, "helmet Needs person") for other in ("man", "woman")]

clauses = st.tuples(
    st.sampled_from("abcd"),
    st.sampled_from(["never with", "needs"]),
    st.sets(st.sampled_from("abcd"), min_size=1, max_size=2),
    st.sampled_from([0.3, 1, 2]),
).filter(lambda clause: clause[0] not in clause[2])


def rules_of(given):
    return Rules(
        [
            Rule(label, kind, other, weight, f"fact {at}")
            for at, (label, kind, others, weight) in enumerate(given)
            for other in sorted(others)
        ]
    )


def touch(one, other):
    return all(
        min(one[at] + one[at + 2], other[at] + other[at + 2]) > max(one[at], other[at]) for at in (0, 1)
    )


@given(st.integers(0, 10**6), st.lists(clauses, max_size=4))
def test_scores_equal_the_formula_written_out(seed, given):
    try:
        rules = rules_of(given)
    except InputError:
        return
    found = random_scenes(seed, labels=4)[1]
    found = detections_of(
        list(zip(found.image, found.label, found.xywh, found.score, strict=True)), 8, list("abcd")
    )
    rows, expected = list(zip(found.image, found.names, found.xywh, found.score, strict=True)), []
    for image, name, box, score in rows:
        for label, kind, others, weight in given:
            near = [
                its_score
                for its_image, its_name, its_box, its_score in rows
                if its_image == image and its_name in others and (kind != "needs" or touch(box, its_box))
            ]
            best = max(near, default=0)
            score *= 1 - (label == name) * min(weight, 1) * (1 - best if kind == "needs" else best)
        expected.append(score)
    ruled = reopt.apply_rules(found, rules)
    np.testing.assert_allclose(ruled.score, expected)
    np.testing.assert_array_equal(ruled.xywh, found.xywh)


@given(st.lists(clauses.filter(lambda clause: len(clause[2]) == 1), max_size=5))
def test_rules_are_refused_just_where_some_label_could_never_be_seen(given):
    def obeys(present):
        return all(
            bool(others & present) == (kind == "needs") for own, kind, others, _ in given if own in present
        )

    pictures = [set(each) for size in range(1, 5) for each in itertools.combinations("abcd", size)]
    possible = set().union(*filter(obeys, pictures))
    try:
        rules_of(given)
    except InputError:
        assert possible != set("abcd")
    else:
        assert possible == set("abcd")


def test_a_contradiction_names_its_facts_and_no_others():
    apart = [Rule(other, "never with", "Helmet", 1, "person NeverWith hat") for other in ("man", "woman")]
    Rules([*NEEDS_SOMEONE, apart[0]])
    with pytest.raises(InputError, match=r"them all: 'helmet Needs person'; 'person NeverWith hat'. Remove"):
        Rules([Rule("oven", "never with", "surfboard"), *NEEDS_SOMEONE, *apart])


def test_a_scene_counts_only_where_it_is_named(caplog):
    found = detections_of([(0, 0, HEAD, 0.8), (0, 1, AWAY, 0.5)], labels=LABELS)
    rules = Rules([Rule("surfboard", "never with", "living room", 0.75)])
    assert reopt.apply_rules(found, rules).score.tolist() == [0.8, 0.5]
    assert reopt.apply_rules(found, rules.in_scene("Living_Room")).score.tolist() == [0.2, 0.5]
    with caplog.at_level(logging.WARNING):
        assert reopt.apply_rules(found, rules.in_scene("livingrom")).score.tolist() == [0.8, 0.5]
    assert "The scenes are: living room" in caplog.text


def test_a_need_for_an_unknown_class_never_silences_a_label():
    found = detections_of([(0, 2, HEAD, 0.8), (0, 3, BODY, 0.9)], labels=LABELS)
    rules = Rules([Rule("helmet", "needs", "persn")])
    with pytest.raises(InputError, match="helmet needs persn"):
        reopt.apply_rules(found, rules)
    assert reopt.apply_rules(found, rules, ignore_unknown=True).score.tolist() == [0.8, 0.9]


@pytest.mark.parametrize(
    "text",
    [
        "label,rule,other,weight,fact\nhelmet,needs,man,0.5,\nsurfboard,never with,oven,,\n",
        "\ufeffOur rules;;;\r\n\r\nOther;Label;RULE;Weight\r\n"
        "man;helmet;Needs;0,5\r\n;;;\r\noven;surfboard;Never_With;1\r\n",
        "label\trule\tother\tweight\nhelmet\tneeds\tman\t.5\n"
        "label\trule\tother\tweight\nsurfboard\tNeverWith\toven\t1",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (path := tmp_path / "rules.csv").write_bytes(text.encode())
    expected = [("helmet", "needs", "man", 0.5), ("surfboard", "never with", "oven", 1)]
    assert [each[:4] for each in reopt.read_rules(path).entries] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,relation,end\na,Needs,b", "has no column `label`.*export-rules"),
        ("label,rule,other\na,likes,b", "line 2: `rule` is 'likes'"),
        ("label,rule,other\na,needs,", "line 2: `other` is empty"),
        ("label,rule,other\na,needs,A", "line 2: 'a' is its own"),
        ("label,rule,other,weight\na,needs,b,-1", "line 2: the weight is -1"),
        ("label,rule,other,weight\na,needs,b,nan", "line 2: the weight is nan"),
        ("label,rule,other,weight\na,needs,b,much", "line 2: 'much' is not a number"),
    ],
)
def test_bad_files_name_the_line(text, message, tmp_path):
    (path := tmp_path / "rules.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        reopt.read_rules(path)


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    rules = Rules([Rule("=1+1", "needs", "@x", 0.25, "-fact")])
    reopt.write_rules(rules, path := tmp_path / "rules.csv")
    assert path.read_text().splitlines()[1] == "'=1+1,needs,'@x,0.25,'-fact"
    assert reopt.read_rules(path).entries == rules.entries


def test_each_fact_is_checked_against_real_objects():
    wanted = [(0, 2, HEAD), (0, 4, BODY), (1, 2, HEAD), (1, 3, AWAY), (2, 0, BODY), (3, 1, BODY)]
    false = (3, 0, AWAY, 0.95)
    truth, found = (
        truth_of(wanted, 4, LABELS),
        detections_of([*((*row, 0.9) for row in wanted), false], 4, LABELS),
    )
    rules = Rules([*NEEDS_SOMEONE, Rule("surfboard", "never with", "oven")])
    needs, never = reopt.check_rules(truth, found, rules, groups="none")
    assert (needs.fact, needs.objects, needs.broken, needs.lowered) == ("helmet Needs person", 2, 1, 2)
    assert (never.objects, never.broken, never.lowered) == (1, 0, 1)
    # The false surfboard no longer comes first, which doubles the AP of one class in five.
    assert never.change.value == pytest.approx(0.5 / 5) and needs.change.value == 0


def test_after_a_model_rules_act_on_its_scores_and_before_its_thresholds():
    found, rules = fresh()[1], Rules([Rule("dog", "never with", "street")]).in_scene("street")
    model, cutting = fitted().model, fitted(precision=0.8).model
    ruled = model.rescore(found, rules=rules)
    np.testing.assert_array_equal(ruled.score, reopt.apply_rules(model.rescore(found), rules).score)
    assert "dog" in cutting.rescore(found).names and "dog" not in cutting.rescore(found, rules=rules).names
    image = found.image[found.names.index("dog")]
    explained = model.explain(found, found.images.ids[image], rules=rules)
    assert [each.after for each in explained] == pytest.approx(ruled.take_images([image]).score.tolist())
    for each in explained:
        assert any("'dog never with street'" in reason for reason in each.reasons) == (each.label == "dog")


def test_the_commands_apply_and_name_a_rule(tmp_path):
    boxes = [(3, HEAD, 0.8), (4, BODY, 0.5), (3, AWAY, 0.6), (1, [90, 9, 9, 9], 0.4)]
    rows = [{"image_id": 1, "category_id": key - 1, "bbox": box, "score": score} for key, box, score in boxes]
    (tmp_path / "found.json").write_text(json.dumps(rows))
    (tmp_path / "names.txt").write_text("\n".join(LABELS))
    reopt.write_rules(
        Rules([*NEEDS_SOMEONE, Rule("surfboard", "never with", "kitchen", 0.5)]), tmp_path / "r.csv"
    )
    given = ["found.json", "--rules", "r.csv", "--scene", "kitchen"]
    assert "--labels" in call("reopt", "rescore", *given, "-o", "out.json", ok=False, cwd=tmp_path).stderr
    given += ["--labels", "names.txt"]
    call("reopt", "rescore", *given, "-o", "out.json", cwd=tmp_path)
    assert [row["score"] for row in json.loads((tmp_path / "out.json").read_text())] == [0.4, 0.5, 0, 0.2]
    said = call("reopt", "explain", *given, "--image", 1, cwd=tmp_path).stdout
    assert "'helmet Needs person': it overlaps only an unsure man (row 1, score 0.50)" in said
    assert "it overlaps no man, woman; without that it would score 0.60" in said
    assert "'surfboard never with kitchen': it is in that scene" in said


def test_evaluate_gives_what_rescoring_with_the_rules_would(tmp_path):
    truth, found = write_scenes(tmp_path, 80)
    (rules := tmp_path / "rules.csv").write_text("label,rule,other\ndog,never with,car\n")
    call("reopt", "rescore", found, "--labels", truth, "--rules", rules, "-o", tmp_path / "out.json")
    apart, at_once = (
        json.loads(call("reopt", "evaluate", truth, *words, "--json").stdout)
        for words in ([tmp_path / "out.json", "--baseline", found], [found, "--rules", rules])
    )
    (check,) = at_once.pop("rules")
    assert at_once == apart and check["change"] == apart["change"]["AP"] and check["change"]["value"]
    shown = call("reopt", "evaluate", truth, found, "--rules", rules).stdout
    assert re.search(f"dog never with car +{check['broken']} of {check['objects']}", shown)
