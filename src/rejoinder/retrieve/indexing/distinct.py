"""Which copies of a text are kept. `spark_jobs/passages.py` has the same rules in Spark's terms."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rejoinder.corpus.sketches import BANDS, SKETCH_SIZE
from rejoinder.sources.urls import is_web_url

Mask = NDArray[np.bool_]


def first_copies(table: pa.Table, schema: pa.Schema, among: Mask) -> Mask:
    """One row of `among` for each id, which is the first column of `schema`.

    The row whose URL sorts first is kept, and one on the web is preferred. The other columns of
    `schema` settle ties, so the order of the rows never matters.
    """
    key, rows = schema.names[0], np.flatnonzero(among)
    ids = table[key].filter(among).combine_chunks().dictionary_encode().indices.to_numpy()
    rows = rows[np.bincount(ids)[ids] > 1]
    contested = np.zeros(len(table), np.bool_)
    contested[rows] = True
    copies = table.select(schema.names).filter(contested)
    copies = copies.cast(pa.schema(map(_large, schema)))
    order = {
        "unlinked": pc.invert(pc.match_like(copies["url"], "http%://%", ignore_case=True)),
        "blank": pc.equal(copies["url"], ""),
    }
    for name in ["url", "text", *schema.names]:  # Spark sorts null first, and Arrow last
        order |= {f"has_{name}": copies[name].is_valid(), name: copies[name]}
    ranks = pc.sort_indices(pa.table(order), [(name, "ascending") for name in order]).to_numpy()
    _, firsts = np.unique(copies[key].to_numpy()[ranks], return_index=True)
    kept = among & ~contested
    kept[rows[ranks[firsts]]] = True
    return kept


def _large(field: pa.Field) -> pa.Field:
    """Sorting joins a column's chunks, and a plain string column ends at 2 GB."""
    return field.with_type(pa.large_string()) if field.type == pa.string() else field


def near_copies(articles: pa.Table, among: Mask, similarity: float) -> Mask:
    """The articles of `among` that are like a preferred one: on the web, or else longer.

    In each band, an article is compared only with the most preferred of those that agree with it
    there. An article that has no sketch is too short to be kept, and displaces no other.
    """
    among = among & articles["sketch"].is_valid().to_numpy()
    found = articles.select(["article_id", "url", "length", "sketch"]).filter(among)
    unlinked = [not is_web_url(url) for url in found["url"].to_pylist()]
    order = np.lexsort((found["article_id"].to_numpy(), -found["length"].to_numpy(), unlinked))
    sketches = pc.list_flatten(found["sketch"]).to_numpy().reshape(-1, SKETCH_SIZE)[order]
    is_copy = np.zeros(len(order), np.bool_)
    for band in np.split(sketches, BANDS, axis=1):
        values = np.ascontiguousarray(band).view(f"V{band.shape[1] * band.itemsize}").ravel()
        _, firsts, groups = np.unique(values, return_index=True, return_inverse=True)
        others = np.flatnonzero(firsts[groups] != np.arange(len(order)))
        agreeing = (sketches[others] == sketches[firsts[groups[others]]]).sum(axis=1)
        is_copy[others[agreeing >= similarity * SKETCH_SIZE]] = True
    copies = np.zeros(len(articles), np.bool_)
    copies[np.flatnonzero(among)[order[is_copy]]] = True
    return copies
