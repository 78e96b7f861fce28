import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.evaluate.study.agreement import alpha

score = st.none() | st.integers(1, 5)
tables = st.integers(2, 6).flatmap(
    lambda raters: st.lists(st.tuples(*[score] * raters), min_size=1, max_size=20)
)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@settings(max_examples=200)
@given(tables)
def test_alpha_equals_the_krippendorff_package_with_missing_ratings(level, units):
    try:
        theirs = krippendorff.alpha(np.array(units, float).T, level_of_measurement=level)
    except ValueError:  # one value, or no unit with two scores
        theirs = np.nan
    ours = alpha([[score for score in unit if score] for unit in units], level)
    assert ours == (None if np.isnan(theirs) else pytest.approx(theirs, abs=1e-12))


@pytest.mark.parametrize("units", [[], [[3], [4]], [[3, 3], [3, 3], [5]]])
def test_alpha_is_undefined_without_pairs_or_without_variety(units):
    assert alpha(units, "ordinal") is None
