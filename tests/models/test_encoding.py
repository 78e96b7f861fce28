from dataclasses import replace

from rejoinder.models.encoding import Encoding
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import SPECIAL_TOKENS
from support.planners import SIZES

VOCABULARY = Vocabulary((*SPECIAL_TOKENS, *"abcdefgh"))
ROW = {
    "post": "a b zebra c",
    "query_source": "post",
    "history": [{"speaker": 2, "tokens": "d e f"}, {"speaker": 1, "tokens": "g h"}],
    "passages": [{"passage_id": "1", "tokens": "h g"}, {"passage_id": "2", "tokens": "f e d"}],
    "bank": [{"passage_id": "1", "tokens": "h yak"}],
    "sentences": [
        {"tokens": "zebra yak a", "style": "premise", "selected": [0]},
        {"tokens": "b c", "style": "claim", "selected": []},
    ],
}


def encode(context="history", speakers="learned", row=ROW, **limits):
    encoding = Encoding(VOCABULARY, replace(SIZES, **limits), context, speakers)
    _, example = encoding([ROW | {"post": "yak ox"}, row])
    return example, lambda ids: " ".join(encoding.words(example, ids))


def test_history_is_unfolded_with_its_speakers():
    example, text = encode()
    assert text(example.source) == "a b zebra c <sep> d e f <sep> g h"
    assert example.speakers == [1, 1, 1, 1, 0, 2, 2, 2, 0, 1, 1]
    assert encode(speakers="fixed")[0].speakers == [0] * 11


def test_limits_keep_the_newest_history_and_the_best_passages():
    limits = {"max_input_tokens": 7, "max_context_tokens": 5}
    example, text = encode(**limits)
    assert text(example.source) == "a b <sep> f <sep> g h"
    assert example.speakers == [1, 1, 0, 2, 0, 1, 1]
    example, text = encode("passages", **limits)
    assert text(example.source) == "a b <sep> h g <sep> f"


def test_the_post_takes_the_room_that_history_leaves():
    example, text = encode(row=ROW | {"history": []}, max_input_tokens=3, max_context_tokens=2)
    assert text(example.source) == "a b zebra"
    example, text = encode(max_context_tokens=0)
    assert text(example.source) == "a b zebra c"


def test_a_rare_target_word_is_copied_if_the_input_has_it():
    example, text = encode()
    assert text(example.target) == "zebra <unk> a <eos> b c <eos>"
    assert [text(phrase) for phrase in example.bank] == ["<start>", "<end>", "h <unk>"]
    assert [(s.style, s.selected) for s in example.sentences] == [(1, [2]), (0, [])]


def test_long_targets_lose_whole_sentences_first():
    for limits, expected in [
        ({"max_target_tokens": 7}, "zebra <unk> a <eos> b c <eos>"),
        ({"max_target_tokens": 6}, "zebra <unk> a <eos>"),
        ({"max_sentences": 1}, "zebra <unk> a <eos>"),
        ({"max_target_tokens": 2}, "zebra <eos>"),
    ]:
        example, text = encode(**limits)
        assert text(example.target) == expected


def test_the_2018_inputs_are_the_post_alone_or_with_its_likest_sentences():
    example, text = encode("none")
    assert text(example.source) == "a b zebra c"
    passages = [{"passage_id": "1", "tokens": "yak ox . zebra ox . zebra ."}]
    encoding = Encoding(VOCABULARY, SIZES, "passages", "none", evidence_sentences=5)
    (example,) = encoding([ROW | {"passages": passages}])
    read = " ".join(encoding.words(example, example.source))
    assert read == "a b zebra c <sep> zebra . <sep> zebra ox ."


def test_evidence_is_ranked_by_the_text_that_found_it():
    passages = [{"passage_id": "1", "tokens": "yak ox . ox gnu ."}]
    row = ROW | {"post": "gnu", "passages": passages}
    encoding = Encoding(VOCABULARY, SIZES, "passages", "none", evidence_sentences=5)
    by_target = row | {"query_source": "target"}
    for given, read in [
        (row, "ox gnu ."),
        (by_target, "yak ox ."),
        (by_target | {"sentences": []}, "ox gnu ."),
    ]:
        assert [part["tokens"] for part in encoding.context_parts(given)] == [read]


def test_keyphrases_come_once_each_in_order_of_use_up_to_the_limit():
    bank = [{"passage_id": "1", "tokens": tokens} for tokens in ("a b", "c yak", "d e", "f g")]

    def keyphrases(*selections, evidence="a b c yak d e f g"):
        sentences = [{"tokens": "a", "style": "claim", "selected": s} for s in selections]
        encoding = Encoding(VOCABULARY, SIZES, "passages", "none", max_keyphrases=3)
        passages = [{"passage_id": "1", "tokens": evidence}]
        (example,) = encoding([ROW | {"bank": bank, "sentences": sentences, "passages": passages}])
        return " ".join(encoding.words(example, example.keyphrases))

    assert keyphrases([2], [1, 2], [0, 3]) == "d e <eos> c <unk> <eos> a b <end>"
    assert keyphrases([]) == "<end>"
    assert keyphrases([2], [1, 2], [0, 3], evidence="f g d a b") == "a b <eos> f g <end>"
