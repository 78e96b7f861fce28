"""Stage `index`: BM25 over the passages, embedded or on a search server."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa

from rejoinder.config.settings import Settings
from rejoinder.progress import bar
from rejoinder.retrieve.indexing.stages import VERSIONS
from rejoinder.retrieve.postings import COLUMNS, store_index
from rejoinder.retrieve.queries import INDEX_DETAILS, index_terms
from rejoinder.retrieve.server import Json, search_server
from rejoinder.retrieve.server_index import ON_SERVER, ServerIndex, server_index
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.spark_jobs.scratch import free_heap
from rejoinder.store.documents import write_document
from rejoinder.store.root import Result
from rejoinder.store.schemas import PHRASES, PhraseRow
from rejoinder.store.tables import BATCH_ROWS, chunked, pieces, read_piece
from rejoinder.store.tally import Tally

_DOCUMENTS = PHRASES.append(pa.field("terms", pa.string()))


def run(job: Job) -> int:
    job.details.update(INDEX_DETAILS)
    if job.settings.index.engine != "embedded":
        return _on_server(job)
    return _embedded(job)


def _embedded(job: Job) -> int:
    """This index has one writer, so the passages stream through the driver."""
    phrases = job.upstream["phrases"]
    free_heap(job.spark)

    def tables() -> Iterator[pa.Table]:
        with bar("indexing", phrases.rows) as progress:
            done = 0
            for piece in pieces(phrases.data):
                yield read_piece(piece, COLUMNS)
                progress.show(done := done + piece.rows, note="passages")

    return store_index(job.data, tables())


def _on_server(job: Job) -> int:
    settings, rows = job.settings, job.upstream["phrases"].rows
    index = ServerIndex(search_server(settings.services), f"rejoinder-{job.data.parent.name}")
    draft = index.start(settings.index.shards)
    passages = job.table("phrases").repartition(job.partitions, "passage_id")
    if settings.services.search_writer == "connector":
        from rejoinder.spark_jobs.connector import write_documents

        documents = job.flat_map(passages, lambda row, _: [_document(row)], _DOCUMENTS)
        write_documents(documents, index.server, settings.index.engine, draft)
    else:
        job.map_partitions(passages, partial(_bulk, index=index, draft=draft), _DOCUMENTS)
    index.publish(draft, rows)
    write_document(job.data / ON_SERVER, {"alias": index.alias})
    return rows


def _document(passage: PhraseRow) -> Json:
    return {**passage, "terms": index_terms(passage["tokens"])}


def _bulk(passages: Iterable[PhraseRow], _: Tally, index: ServerIndex, draft: str) -> list[Json]:
    for documents in chunked(map(_document, passages), BATCH_ROWS):
        index.add(draft, documents)
    return []


def _intact(settings: Settings, result: Result) -> bool:
    """A server may have lost the index, or be another one."""
    index = server_index(settings, result)
    return not index or index.count() == result.rows


STAGE = Stage("index", VERSIONS["index"], run, after=("phrases",), intact=_intact)
