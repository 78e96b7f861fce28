import json
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pytest

from rejoinder.bench import search_agreement
from rejoinder.config.load import load_settings
from rejoinder.corpus.passages import article_passages
from rejoinder.errors import UserError
from rejoinder.retrieve.embedded import PassageIndex
from rejoinder.retrieve.postings import build_index
from rejoinder.retrieve.queries import index_terms, queries
from rejoinder.retrieve.server import search_server
from rejoinder.retrieve.server_index import ServerIndex
from rejoinder.sources.documents import read_articles
from rejoinder.sources.lines import read_lines
from rejoinder.store.documents import read_document
from rejoinder.store.root import Root
from rejoinder.store.tables import chunked
from rejoinder.store.tally import Tally
from rejoinder.text.tokens import tokenized
from support.commands import rejoinder, show, spawned

pytestmark = pytest.mark.cluster

DOCUMENTS = [{"passage_id": "a", "terms": "wage rise"}, {"passage_id": "b", "terms": "tax cut"}]


def connect(stack, engine):
    stack.start(engine)
    return search_server(load_settings(config=stack.folder / f"{engine}.toml").services)


@pytest.fixture(params=["elasticsearch", "opensearch"])
def index(stack, request):
    return ServerIndex(connect(stack, request.param), request.function.__name__)


def test_a_half_built_index_is_never_searched(index):
    draft = index.start(1)
    index.add(draft, DOCUMENTS[:1])
    with pytest.raises(ConnectionError, match="1 of 2 passages"):
        index.publish(draft, 2)
    assert index.count() is None
    with pytest.raises(UserError, match="index_not_found"):
        index.search_all(["wage"], 3)

    again = index.start(1)
    index.add(again, DOCUMENTS)
    index.add(again, DOCUMENTS)
    index.publish(again, 2)
    assert list(index.server.call("GET", f"{index.alias}-*")) == [again]
    # Each word is in one of two passages of equal length, so its score is its rarity, ln 2.
    assert index.search_all(["tax", "none"], 3) == [[{"passage_id": "b", "score": 0.6931}], []]
    assert index.holders(["tax", "none"]) == [1, 0]


def test_one_items_error_is_not_lost_in_a_successful_request(index):
    with pytest.raises(UserError, match="pars"):
        index.add(index.start(1), [*DOCUMENTS, {"passage_id": "c", "terms": {"not": "text"}}])


def test_items_that_meet_a_429_are_sent_again_until_the_time_is_up(index, monkeypatch):
    """This block is what a full disk sets, and answers each item with 429."""
    draft, block = index.start(1), "index.blocks.read_only_allow_delete"
    index.server.call("PUT", f"{draft}/_settings", {block: True})
    with pytest.raises(ConnectionError, match="TOO_MANY_REQUESTS"):
        replace(index, server=replace(index.server, patience=0.5)).add(draft, DOCUMENTS)
    lift = lambda _: index.server.call("PUT", f"{draft}/_settings", {block: None})  # noqa: E731
    monkeypatch.setattr("rejoinder.retrieve.server.time.sleep", lift)
    index.add(draft, DOCUMENTS)
    index.publish(draft, 2)
    assert index.count() == 2


@pytest.fixture(scope="module")
def real_search(real_data, settings, tmp_path_factory):
    articles = islice(read_articles(real_data / "news/articles.jsonl.zst", Tally(), 0), 400)
    cut = (p for a in articles for p in article_passages(a, Tally(), settings.passages))
    passages = {p["passage_id"]: p | {"tokens": tokenized(p["text"])} for p in cut}.values()
    build_index(folder := tmp_path_factory.mktemp("index"), [pa.Table.from_pylist([*passages])])
    comments = (
        json.loads(line) for _, line in read_lines(real_data / "debates/cmv/comments.jsonl.zst")
    )
    asked = (query for c in comments for query in queries(c["body"], settings.retrieve)[:1])
    return passages, PassageIndex(folder), list(islice(asked, 1000))


def test_several_shards_agree_with_the_embedded_index(index, real_search):
    passages, embedded, asked = real_search
    draft = index.start(3)
    for chunk in chunked(passages, 1000):
        index.add(draft, [passage | {"terms": index_terms(passage["tokens"])} for passage in chunk])
    index.publish(draft, len(passages))
    assert search_agreement.measure(embedded, index, asked)["ties_aside"] >= 0.99


def on_opensearch(stack, root):
    stack.start("opensearch")
    return ["prepare", "retrieve", "--root", root, "--config", stack.folder / "opensearch.toml"]


def passage_ids(root):
    return [[hit["passage_id"] for hit in row["hits"]] for row in show("retrieve", root)]


def test_the_stages_on_opensearch_by_the_bulk_api(stack, root_copy, demo_root):
    arguments = [*on_opensearch(stack, root_copy), "--set", "services.search_writer=bulk"]
    arguments += ["--set", "services.mlflow_url="]
    assert "index: 60 rows" in rejoinder(*arguments).err
    assert passage_ids(root_copy) == passage_ids(demo_root)
    assert "index: up to date" in rejoinder(*arguments).err

    asking = ["reply", "Rent control helps tenants", "--system=rebuttal", "--json", "--root"]
    served = rejoinder(*asking, root_copy, "--config", stack.folder / "opensearch.toml")
    assert served.status == 0, served.err
    assert json.loads(served.out)["text"] == json.loads(rejoinder(*asking, demo_root).out)["text"]

    server = connect(stack, "opensearch")
    alias = read_document(Root(root_copy).current("index").data / "server.json")["alias"]
    server.call("DELETE", *server.call("GET", alias))
    assert "index: 60 rows" in rejoinder(*arguments).err


def test_the_stages_on_opensearch_by_its_connector(stack, root_copy, demo_root):
    done = spawned(*on_opensearch(stack, root_copy), "--set", "services.mlflow_url=")
    if "unresolved dependency: org.opensearch.client" in done.err:
        pytest.skip("the Maven repository here does not serve opensearch-hadoop")
    assert done.status == 0, done.err
    assert passage_ids(root_copy) == passage_ids(demo_root)
