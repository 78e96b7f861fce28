"""Sentences."""


def split_sentences(text: str) -> list[str]:
    """A line break always ends a sentence, since titles and list items often have no stop."""
    import sentencex  # here, since `train` must load on an image that lacks it

    return [
        sentence
        for line in text.splitlines()
        for segment in sentencex.segment("en", line)
        if (sentence := segment.strip())
    ]
