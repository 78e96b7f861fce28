from rejoinder.models.reranking import rerank


def ranked(post, *passages, count=10):
    rows = [{"passage_id": str(n), "tokens": tokens} for n, tokens in enumerate(passages)]
    return [(row["passage_id"], row["tokens"]) for row in rerank(post, rows, count)]


def test_sentences_are_ranked_by_the_cosine_worked_by_hand():
    """Of 5 sentences, `tax` is in 3 (idf 1.41), `law` in 2 (1.69) and the rest in 1 (2.10).

    Times the post's length, the cosines are 2.10, 1.41, 0.90 and 0.78.
    """
    passages = "tax cuts . the tax law . a tax .", "the guns . the law ."
    assert ranked("the tax on guns", *passages) == [
        ("1", "the guns ."),
        ("0", "a tax ."),
        ("0", "the tax law ."),
        ("0", "tax cuts ."),
    ]
    assert ranked("tax tax guns", *passages, count=1) == [("0", "a tax .")]


def test_a_repeated_sentence_counts_once_and_one_with_only_stop_words_in_common_not_at_all():
    assert ranked("the tax .", "the tax . the law .", "the tax .") == [("0", "the tax .")]
    assert ranked("the tax .") == ranked("", "the tax .") == []
