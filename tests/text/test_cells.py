import pytest

from rejoinder.text.cells import as_text


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\tx", "\rx", "\n=1"])
def test_a_formula_gets_an_apostrophe(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["", "1+1=2", "'tis so", " plain"])
def test_other_text_is_left_alone(cell):
    assert as_text(cell) == cell
