import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from earwitness import metrics

scores = st.lists(st.integers(-6, 6), min_size=1, max_size=30).map(lambda values: np.array(values) / 2)


def test_gaussian_scores_give_the_textbook_values():
    spread = 2 * norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    real, fake = spread - 2, spread + 2  # true log-likelihood ratios, two deviations apart
    assert metrics.eer(real, fake) == pytest.approx(norm.cdf(-1), abs=1e-3)
    assert metrics.auc(real, fake) == pytest.approx(norm.cdf(math.sqrt(2)), abs=1e-3)
    assert metrics.cllr(real, fake) == pytest.approx(metrics.min_cllr(real, fake), abs=2e-3)
    assert metrics.act_dcf(real, fake) == pytest.approx(metrics.min_dcf(real, fake), abs=2e-3)
    assert metrics.min_cllr(5 * real + 3, 5 * fake + 3) == pytest.approx(metrics.min_cllr(real, fake))


def test_saying_nothing_is_chance():
    zeros = np.zeros(7), np.zeros(3)
    assert [f(*zeros) for f in (metrics.eer, metrics.auc, metrics.cllr, metrics.min_cllr)] == pytest.approx(
        [0.5, 0.5, 1, 1]
    )
    assert metrics.error_at_coverage(*zeros, [0.1, 1]) == pytest.approx([0.5, 0.5])


@given(scores, scores)
def test_metrics_match_their_definitions_with_ties(real, fake):
    pairs = fake[:, None] - real
    costs = [1.9 * (real > t).mean() + (fake <= t).mean() for t in np.arange(-4, 4, 0.5)]
    assert metrics.auc(real, fake) == pytest.approx((pairs > 0).mean() + (pairs == 0).mean() / 2)
    assert metrics.min_dcf(real, fake) == pytest.approx(min(costs))
    assert metrics.min_cllr(real, fake) <= min(1, metrics.cllr(real, fake)) + 1e-9


def test_tandem_cost_by_hand():
    real, fake = np.array([-3.0, -2, -1, 1]), np.array([0.0, 2, 3, 4])  # best: no false alarm, a quarter missed
    asv = metrics.Verification(miss=0.02, false_accept=0.02, spoof_accept=0.8)
    floor = 0.9405 * 0.02 + 0.095 * 0.02
    assert metrics.min_tdcf(real, fake, asv, 2019) == pytest.approx(0.25)
    assert metrics.min_tdcf(real, fake, asv) == pytest.approx((floor + 0.1) / (floor + 0.4))


def test_error_falls_with_coverage():
    errors = metrics.error_at_coverage(np.array([-5.0, 1]), np.array([4.0, 2]), [0.5, 0.75, 1])
    assert errors == pytest.approx([0, 0, 0.25])


def test_intervals_cover_the_truth_only_when_clusters_are_respected():
    rng, clusters, covered = np.random.default_rng(0), np.arange(400) // 10, np.zeros(2)
    for _ in range(100):
        values = rng.standard_normal(40)[clusters] + rng.standard_normal(400) / 3
        for i, names in enumerate((clusters, np.arange(400))):
            low, high = metrics.bootstrap(lambda rows, values=values: [values[rows].mean()], names, 200)[0]
            covered[i] += low < 0 < high
    assert covered[0] >= 88
    assert covered[1] < 65


def test_wilson_interval():
    assert metrics.wilson(0, 100) == pytest.approx((0, 0.037), abs=1e-3)
    assert metrics.wilson(50, 100) == pytest.approx((0.404, 0.596), abs=1e-3)
