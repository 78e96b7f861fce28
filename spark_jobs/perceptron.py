"""Spark NLP's perceptron tagger, run on our own sentences and tokens.

Its tokeniser and readers are left out. Both taggers then see the same words, and no character in
a text means anything to Spark NLP.
"""

import sys
from contextlib import redirect_stdout

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from sparknlp.annotator import PerceptronApproach, PerceptronModel

from rejoinder.errors import UserError
from rejoinder.spark_jobs.session import spark_path
from rejoinder.store.paths import AnyPath

_INPUTS = ["_document", "_token"]


def train_tagger(tagged: DataFrame, iterations: int, folder: AnyPath) -> None:
    """`tagged` has one sentence a row, as `words` and `tags`."""
    labels = F.zip_with(
        "words", "tags", lambda w, tag: _annotation("pos", F.lit(0), tag, "word", w)
    )
    frame = _with_inputs(tagged.withColumn("sentences", F.array("words")))
    frame = frame.withColumn("_label", _typed("pos", labels))
    approach = PerceptronApproach().setInputCols(_INPUTS).setOutputCol("_pos")
    approach.setPosColumn("_label").setIterations(iterations).fit(frame).save(spark_path(folder))


def download_tagger(name: str, folder: AnyPath) -> None:
    with redirect_stdout(sys.stderr):  # it prints its progress, and stdout is for our results
        model = PerceptronModel.pretrained(name)
    if model is None:
        raise UserError(
            f"tagger.model: Spark NLP has no tagger named '{name}', and there is no such file or "
            "folder. Its English one with Penn tags is pos_anc."
        )
    model.save(spark_path(folder))


def with_tags(frame: DataFrame, folder: AnyPath) -> DataFrame:
    """Add `tags`, one for each word of `sentences`, which is a list of lists of words."""
    model = PerceptronModel.load(spark_path(folder)).setInputCols(_INPUTS).setOutputCol("_pos")
    tagged: DataFrame = model.transform(_with_inputs(frame))
    return tagged.select(*frame.columns, F.col("_pos.result").alias("tags"))


def _with_inputs(frame: DataFrame) -> DataFrame:
    def document(_: Column, number: Column) -> Column:
        return _annotation("document", number, F.lit(""), "sentence", number)

    def tokens(words: Column, number: Column) -> Column:
        return F.transform(words, lambda w: _annotation("token", number, w, "sentence", number))

    return frame.withColumns(
        {
            "_document": _typed("document", F.transform("sentences", document)),
            "_token": _typed("token", F.flatten(F.transform("sentences", tokens))),
        }
    )


def _annotation(kind: str, sentence: Column, result: Column, key: str, value: Column) -> Column:
    """Offsets serve only to tell which sentence holds a token, so both are its number."""
    return F.struct(
        F.lit(kind).alias("annotatorType"),
        sentence.alias("begin"),
        sentence.alias("end"),
        result.alias("result"),
        F.create_map(F.lit(key), value.cast("string")).alias("metadata"),
        F.array().cast("array<float>").alias("embeddings"),
    )


def _typed(kind: str, annotations: Column) -> Column:
    return annotations.alias(kind, metadata={"annotatorType": kind})
