"""The BM25 index on a search server.

It is filled under a name of its own, and searched only by an alias that it gets once it is whole.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import uuid4

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.retrieve.queries import K1, SCORE_DECIMALS, ScoredId
from rejoinder.retrieve.server import CONNECT_SECONDS, Json, SearchServer, search_server
from rejoinder.store.documents import FORMAT_VERSION, read_document
from rejoinder.store.root import Result

ON_SERVER = "server.json"  # in the stage's folder, with the alias
MERGE_SECONDS = 6 * 3600
_MAPPINGS = {
    "_meta": {"format_version": FORMAT_VERSION},
    "dynamic": False,  # the passage's other columns are stored, not indexed
    "properties": {
        "passage_id": {"type": "keyword"},
        "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
    },
}


def check_server(server: SearchServer, engine: str) -> None:
    """Name a wrong address, password or engine at once."""
    try:
        version = (
            replace(server, patience=0).call("GET", "", timeout=CONNECT_SECONDS).get("version")
        )
    except ConnectionError as error:
        raise UserError(f"{error}. Check services.search_url, and its http or https.") from error
    if not isinstance(version, dict):
        raise UserError(f"{server.url} is no search server. Check services.search_url.")
    found = version.get("distribution", "elasticsearch")
    if found != engine:
        raise UserError(f"{server.url} runs {found}, but index.engine is {engine}.")


@dataclass(frozen=True)
class ServerIndex:
    server: SearchServer
    alias: str

    def count(self) -> int | None:
        """How many passages can be searched; None if the index was never finished, or is gone."""
        return self.server.call("GET", f"{self.alias}/_count").get("count")

    def start(self, shards: int) -> str:
        """Make an empty draft, in place of any that killed attempts left, and return its name."""
        for name, index in self._indices().items():
            if not index["aliases"]:
                self.server.call("DELETE", name)
        draft = f"{self.alias}-{uuid4().hex[:8]}"
        settings = {"number_of_shards": shards, "number_of_replicas": 0, "refresh_interval": -1}
        self.server.call("PUT", draft, {"settings": settings, "mappings": _MAPPINGS})
        return draft

    def add(self, draft: str, documents: Sequence[Json]) -> None:
        """An upsert of the same document changes nothing, so a task may run twice.

        Indexing it twice would leave a deleted copy, which still counts in the term statistics.
        """
        items = [
            ({"update": {"_id": document["passage_id"]}}, {"doc": document, "doc_as_upsert": True})
            for document in documents
        ]
        self.server.each(f"{draft}/_bulk", items)

    def publish(self, draft: str, expected: int) -> None:
        with suppress(ConnectionError):  # it only speeds searches, and a proxy may not wait for it
            once = replace(self.server, patience=0)
            once.call("POST", f"{draft}/_forcemerge?max_num_segments=1", timeout=MERGE_SECONDS)
        self.server.call("POST", f"{draft}/_refresh")
        found = self.server.call("GET", f"{draft}/_count").get("count", 0)
        if found != expected:
            raise ConnectionError(f"The index {draft} has {found:,} of {expected:,} passages")
        self.server.call("PUT", f"{draft}/_settings", {"auto_expand_replicas": "0-1"})
        actions: list[Json] = [{"add": {"index": draft, "alias": self.alias}}]
        actions += [{"remove_index": {"index": old}} for old in self._indices().keys() - {draft}]
        self.server.call("POST", "_aliases", {"actions": actions})

    def holders(self, stems: Sequence[str]) -> list[int]:
        """How many passages hold each stem."""
        counts: list[tuple[Json, Json]] = [
            ({}, {"size": 0, "track_total_hits": True, "query": {"term": {"terms": stem}}})
            for stem in stems
        ]
        answers = self.server.each(f"{self.alias}/_msearch", counts) if counts else []
        return [answer["hits"]["total"]["value"] for answer in answers]

    def search_all(self, queries: Sequence[str], limit: int) -> list[list[ScoredId]]:
        """As the embedded index's. Term statistics are those of all the shards together."""
        header = {"search_type": "dfs_query_then_fetch"}
        options = {
            "size": limit,
            "sort": ["_score", "passage_id"],
            "stored_fields": "_none_",
            "track_total_hits": False,  # so that Lucene can skip what cannot reach the top
        }
        searches = [
            (header, options | {"query": {"match": {"terms": {"query": q, "boost": self._boost}}}})
            for q in queries
        ]
        return [
            [
                {"passage_id": hit["sort"][1], "score": round(hit["sort"][0], SCORE_DECIMALS)}
                for hit in answer["hits"]["hits"]
            ]
            for answer in self.server.each(f"{self.alias}/_msearch", searches)
        ]

    @cached_property
    def _boost(self) -> float:
        """From version 3, OpenSearch leaves BM25's constant factor out."""
        version = self.server.call("GET", "")["version"]
        plain = "distribution" in version and int(version["number"].split(".")[0]) >= 3
        return K1 + 1 if plain else 1

    def _indices(self) -> Json:
        return self.server.call("GET", f"{self.alias}-*/_alias")


def server_index(settings: Settings, index: Result) -> ServerIndex | None:
    """None if that result of the stage `index` is an embedded one."""
    if index.settings.get("index.engine", "embedded") == "embedded":
        return None
    alias = read_document(index.data / ON_SERVER)["alias"]
    return ServerIndex(search_server(settings.services), alias)
