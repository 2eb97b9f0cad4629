import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antibody.stats.agreement import fleiss_kappa
from antibody.stats.intervals import Estimate, Stratum, estimate, proportion


@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    [(5, 10, 0.2235, 0.7765), (10, 10, 0.7828, 1), (0, 10, 0, 0.2172), (18, 20, 0.7161, 0.9786)],
)
def test_proportion_is_the_jeffreys_interval(successes, trials, low, high):
    found = proportion(successes, trials)
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.001)


def test_labels_on_hits_alone_give_only_precision():
    found = estimate(Stratum(100, 9, 1), Stratum(900, 0, 0))
    assert found == Estimate(proportion(9, 10))


def test_strata_are_weighted_by_their_size():
    # Pooled, these labels would say that 20 of 22 mistakes are caught.
    found = estimate(Stratum(100, 20, 0), Stratum(1000, 2, 18))
    assert found.tpr.value == 0.5
    assert found.rate.value == pytest.approx(200 / 1100, abs=1e-6)


def test_a_few_perfect_labels_leave_room_for_doubt():
    found = estimate(Stratum(50, 5, 0), Stratum(500, 0, 5))
    assert found.tpr.high == found.tnr.high == 1
    assert found.tpr.low < 0.5
    assert found.tnr.low < 0.99


def test_a_fully_labelled_store_has_an_exact_rate():
    rate = estimate(Stratum(10, 8, 2), Stratum(30, 2, 28), aside_bad=10).rate
    assert rate.low == rate.value == rate.high == 0.4


strata = st.builds(
    lambda bad, ok, rest: Stratum(bad + ok + rest, bad, ok), *[st.integers(0, 12)] * 3
)


@settings(max_examples=40)
@given(strata, strata)
def test_every_interval_is_ordered(hits, passes):
    found = estimate(hits, passes)
    for each in filter(None, (found.precision, found.tpr, found.tnr, found.rate)):
        assert 0 <= each.low <= each.value <= each.high <= 1


def test_intervals_cover_the_truth():
    rng = random.Random(1)
    hits, passes = [True] * 60 + [False] * 20, [True] * 60 + [False] * 360
    covered = 0
    for _ in range(100):
        caught, missed = sum(rng.sample(hits, 20)), sum(rng.sample(passes, 15))
        found = estimate(Stratum(80, caught, 20 - caught), Stratum(420, missed, 15 - missed))
        covered += (
            found.tpr.low <= 0.5 <= found.tpr.high and found.rate.low <= 0.24 <= found.rate.high
        )
    assert covered >= 90


def test_kappa():
    assert fleiss_kappa([["bad", "bad"], ["ok", "ok"]]) == 1
    assert fleiss_kappa([["bad", "bad"], ["ok", "ok"], ["bad", "ok"], ["ok", "bad"]]) == 0
    assert fleiss_kappa([["ok", "ok"]]) is None
