"""The report on paper and on a phone."""

from base64 import b64decode

import pypdfium2
import pytest

from rejoinder.evaluate.compare.comparison import compare
from rejoinder.evaluate.compare.from_root import scorecards
from rejoinder.evaluate.compare.report import write_report
from rejoinder.evaluate.scoring import score_system
from rejoinder.store.root import Root
from support.browser import chromium, phone
from support.scored import stored_examples, stored_outputs, target

SCROLLED = """
const box = document.querySelector(".scroll");
box.scrollLeft = 1000;
const name = box.querySelector("tbody th").getBoundingClientRect();
return [box.scrollLeft > 0, name.left >= 0, name.right < 200, document.body.scrollWidth <= 320];
"""


@pytest.mark.browser
def test_every_example_is_printed_whole_and_names_stay_in_view(tmp_path):
    stored_examples(root := Root(tmp_path))
    scores = {"generic": score_system(root, "generic", stored_outputs(root, "generic", target))}
    (card,) = scorecards(root, scores, "").values()
    report = compare({"multi [train.learning_rate=0.05, search.beam=1]": card}, None, 0)
    for number, example in enumerate(report["examples"]):
        example["post"] = "A line.\n" * 20 + f"Ending{number}"
        example["history"] = [{"speaker": 1, "text": f"{at}{number}"} for at in ("Early", "Late")]
    with chromium() as browser:
        browser.get(write_report(tmp_path, report).as_uri())
        pages = pypdfium2.PdfDocument(b64decode(browser.print_page()))
        printed = " ".join(page.get_textpage().get_text_range() for page in pages)
        assert all(f"{at}{n}" in printed for n in range(8) for at in ("Ending", "Early", "Late"))
        with phone(browser):
            assert browser.execute_script(SCROLLED) == [True] * 4
