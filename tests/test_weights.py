from dataclasses import replace

import numpy as np
import pytest

from stackbike.ensemble.weights import Blender, combine, equal_weights
from stackbike.evaluation.actuals import Actuals
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Scaling
from stackbike.stacking.learn import blender_for
from stackbike.store.records import Candidate, Member

ROWS = 2000


def truth_of(values, metric="rmse"):
    day, ones = np.arange(ROWS) // 20, np.ones(values.shape)
    return Actuals(METRICS[metric], values, ones, Scaling(np.zeros(ROWS, int), ones), day, day % 5)


def noisy_members(seed, spreads, targets=1):
    random = np.random.default_rng(seed)
    values = random.uniform(20, 40, (ROWS, targets))
    noise = random.normal(size=(len(spreads), ROWS, targets))
    return values, values + noise * np.reshape(spreads, (len(spreads), 1, -1))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(3))
def test_weights_are_a_convex_mix_that_beats_the_plain_mean(metric, seed):
    values, members = noisy_members(seed, [1, 1.5, 2, 4])
    truth = truth_of(values, metric)
    weights = Blender().fit(members, truth)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    plain = truth.score(combine(members, equal_weights(members)))
    assert truth.score(Blender().held_out(members, truth)) < min(plain, truth.score(members[0]))


def test_independent_errors_get_inverse_variance_weights_for_each_target():
    values, members = noisy_members(0, [[1, 2], [2, 1]], targets=2)
    weights = Blender().fit(members, truth_of(values))
    np.testing.assert_allclose(weights, [[0.8, 0.2], [0.2, 0.8]], atol=0.05)


def test_a_folds_blend_ignores_its_own_answers():
    values, members = noisy_members(0, [1, 2, 3])
    truth = truth_of(values)
    changed = truth_of(np.where(truth.fold[:, None] == 2, members[2], values))
    before, after = (Blender().held_out(members, each) for each in (truth, changed))
    np.testing.assert_array_equal(before[truth.fold == 2], after[truth.fold == 2])
    assert not np.array_equal(before, after)


def test_a_forward_folds_blend_ignores_all_later_answers():
    values, members = noisy_members(0, [1, 1.1, 1.2])
    fold = 4 - np.arange(ROWS) // 400
    truth = replace(truth_of(values), fold=fold, cutoff=(4 - fold) * 20 - 1)
    changed = replace(truth, values=np.where(fold[:, None] <= 2, members[2], values))
    before, after = (Blender().held_out(members, each) for each in (truth, changed))
    np.testing.assert_array_equal(before[fold >= 2], after[fold >= 2])
    assert not np.array_equal(before[fold == 1], after[fold == 1])


def test_one_member_takes_all_the_weight_when_the_rest_add_nothing():
    values, (good,) = noisy_members(0, [1])
    members = np.stack([good + 3, good, 2 * good - values])
    assert Blender().fit(members, truth_of(values))[:, 0].tolist() == [0, 1, 0]


def test_near_copies_are_not_all_kept():
    values, (one, other) = noisy_members(0, [1, 1])
    jitter = np.random.default_rng(1).normal(0, 0.01, (12, ROWS, 1))
    weights = Blender().fit(np.stack([one, other] * 6) + jitter, truth_of(values))[:, 0]
    assert np.count_nonzero(weights) == 2
    assert weights[::2].sum() == pytest.approx(0.5, abs=0.05)


def test_the_metric_sets_the_blenders_loss():
    values, members = noisy_members(0, [0.1, 1])
    members[0, ::50] += 30  # right nearly always, and now and then far out
    assert Blender().fit(members, truth_of(values, "mae"))[0] > 0.7
    assert Blender().fit(members, truth_of(values, "rmse"))[0] < 0.3


def test_a_searched_trial_gets_weight_only_for_a_target_that_it_helps_in_every_fold():
    values, members = noisy_members(0, [[2, 2], [1, 1]], targets=2)
    truth, member = truth_of(values), Member("m", "gam", "1", {}, 0)
    members[1, truth.fold == 3, 0] = (values + 1.1 * (members[0] - values))[truth.fold == 3, 0]

    def weights(until):
        trials = [Candidate(0, member, "complete", searched_until=x) for x in (None, until)]
        return blender_for(trials).fit(members, truth)[1]

    assert weights(until=None).min() > 0.5
    assert weights(until="2030-01-01")[0] == 0
    assert weights(until="2030-01-01")[1] > 0.5


def test_a_fold_with_nothing_to_gain_does_not_bar_a_searched_trial():
    values, members = noisy_members(0, [2, 0.5])
    truth = truth_of(values)
    members[:, truth.fold == 3] = values[truth.fold == 3]
    assert Blender(searched=np.array([False, True])).fit(members, truth)[1] > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_fewer_members_cost_next_to_nothing(seed):
    values, members = noisy_members(seed, np.linspace(0.1, 0.4, 30))
    members += 2 * np.random.default_rng(9).normal(size=values.shape)  # an error that all share
    truth = truth_of(values)
    few, full = (Blender(few=each).fit(members, truth) for each in (True, False))
    assert np.count_nonzero(few) < 15
    assert truth.score(combine(members, few)) < 1.002 * truth.score(combine(members, full))


def test_negative_weights_are_an_option():
    values, members = noisy_members(0, [0.1, 0.1])
    members += np.reshape([1, 2], (2, 1, 1))
    assert Blender().fit(members, truth_of(values)).min() == 0
    assert Blender(allow_negative=True).fit(members, truth_of(values)).min() < -0.5


def test_one_of_several_perfect_members_is_enough():
    values, _ = noisy_members(0, [1])
    assert sorted(Blender().fit(np.stack([values] * 2), truth_of(values))[:, 0]) == [0, 1]


def test_the_score_range_is_wider_when_whole_days_go_wrong():
    values, (scattered,) = noisy_members(0, [1])
    by_day = values + np.repeat(np.random.default_rng(1).normal(size=100), 20)[:, None]
    truth = truth_of(values)
    low, high = truth.score_range(scattered)
    assert low < truth.score(scattered) < high
    assert np.ptp(truth.score_range(by_day)) > 3 * (high - low)
