import pytest

from tests.pairs.simulations import WIN_RATES
from tests.stats.test_coverage import shortfalls

HARDEST = ["60% identical answers", "judge fails on 40% of losses"]


@pytest.mark.parametrize(("name", "n"), [*((name, 50) for name in WIN_RATES), *zip(HARDEST, (100, 300), strict=True)])
def test_win_rates_cover_the_truth(name, n):
    assert not shortfalls(WIN_RATES[name], n, 60)
