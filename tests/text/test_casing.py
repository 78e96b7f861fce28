from rejoinder.text.casing import recased, usual_cases


def test_a_word_takes_its_usual_case_inside_a_sentence():
    cases = usual_cases(
        ["Taxes in the U.S. rose. Taxes in Iraq, says NATO, Are a Bill and a bill.", "In Köln"]
    )
    written = "Bill says u.s. taxes are a bill for iraq's nato and köln."
    assert recased(written, cases) == "Bill says U.S. taxes are a bill for Iraq's NATO and Köln."
