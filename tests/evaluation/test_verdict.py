from dataclasses import replace

import pytest

from survcore.evaluation.verdict import verdict
from tests.evaluation.validations import review_of


def true(truth, noise):
    return truth


def blurred(truth, noise):
    return (truth + noise) / 2


def useless(truth, noise):
    return noise / 100


@pytest.mark.parametrize(
    ("model", "cox", "comparison", "words"),
    [
        (true, blurred, "better", "beat the Cox model"),
        (true, lambda truth, noise: truth + noise / 50, "no better", "no better than Cox"),
        (blurred, true, "worse", "no better than Cox"),
        (useless, lambda truth, noise: -truth, "no better", "no better than chance"),
    ],
)
def test_a_win_needs_the_paired_interval_and_more_than_chance(model, cox, comparison, words):
    found = verdict(review_of({"net": model, "cox": cox}))
    assert (found.against_cox, len(found.sentences)) == (comparison, 3)
    assert words in str(found)


@pytest.mark.parametrize(
    ("model", "options", "risks", "words"),
    [
        (true, {}, "reliable", "can be taken at face value"),
        (true, {"rate": 0.5}, "off", "too low on average"),
        (true, {"rate": 2}, "off", "too high on average"),
        (lambda truth, noise: 2 * truth, {}, "off", "too extreme"),
        (lambda truth, noise: truth / 2, {}, "off", "too alike"),
        (true, {"patients": 60}, "unconfirmed", "can’t confirm"),
        (true, {"horizon": 1000}, "unknown", "not followed that long"),
        (useless, {}, "uninformative", "should not be quoted"),
        (lambda truth, noise: -truth, {}, "uninformative", "worse than chance"),
        (true, {"caveat": "if transplant could not occur"}, "reliable", "1 year, if transplant could not occur,"),
    ],
)
def test_risks_are_endorsed_only_when_shown_to_be_right(model, options, risks, words):
    found = verdict(review_of({"net": model}, **options))
    assert found.risks == risks
    assert words in str(found)


def test_cox_is_not_compared_with_itself():
    assert verdict(review_of({"cox": true})).against_cox == "none"


def test_nothing_is_claimed_without_enough_held_out_events():
    review = review_of({"net": true, "cox": useless}, patients=12)
    for judged, words in ((review, "can’t be judged"), (replace(review, held_out={}), "not validated")):
        found = verdict(judged)
        assert (found.ranking, found.risks, found.against_cox) == ("unknown",) * 3
        assert words in str(found)
