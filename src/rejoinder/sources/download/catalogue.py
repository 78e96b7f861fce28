"""The public sources, and what a name on the command line stands for."""

import re
from dataclasses import dataclass

from rejoinder.errors import UserError, unknown

_CONVOKIT = "https://zissou.infosci.cornell.edu/convokit/datasets"
_HUB = "https://huggingface.co/datasets"
_SITE = re.compile(
    r"(?:https?://)?(?:\*\.|www\.)?((?:[\w-]+\.)+[^\W\d_][\w-]+)(/\S*)?", re.IGNORECASE
)
MAX_SITE_CHARACTERS = 200  # its host names a folder


@dataclass(frozen=True)
class Archive:
    """One published file. A checksum is not its publisher's, but one that other clients pin."""

    url: str
    option: str
    size: str
    contents: str
    credit: str
    checksum: str = ""  # algorithm:hexadecimal
    saved_as: str = ""  # where the published name says nothing

    @property
    def file_name(self) -> str:
        return self.saved_as or self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Site:
    """A domain with its subdomains or, given a path, the addresses that begin with it."""

    host: str
    path: str = ""

    def __str__(self) -> str:
        return self.host + self.path


ARCHIVES = {
    "winning-args": Archive(
        f"{_CONVOKIT}/winning-args-corpus/winning-args-corpus.zip",
        "--debates",
        "74 MB",
        "3,051 ChangeMyView threads, 2013 to 2015",
        "Reddit's users; Tan et al. 2016; ConvoKit. No licence is stated",
        "md5:d17056c46f4805a83cd192e56900863f",
    ),
    "subreddit-changemyview": Archive(
        f"{_CONVOKIT}/subreddit-corpus/corpus-zipped/cats3~-~changemyview/changemyview.corpus.zip",
        "--debates",
        "1.3 GB",
        "All of ChangeMyView until October 2018",
        "Reddit's users; Pushshift; ConvoKit. No licence is stated",
    ),
    "cc-news": Archive(
        f"{_HUB}/vblagoje/cc_news/resolve/81eb2ce0d2a9dad6ad16b68ef750ec290880fa36"
        "/plain_text/train-00000-of-00005.parquet",
        "--news",
        "211 MB",
        "English articles of 2017 to 2019 from Common Crawl's CC-NEWS: the first of five parts",
        "Each article is its publisher's; Common Crawl; extracted by Vladimir Blagojevic",
        "sha256:5cda9a2b0b40a9c9438ae02168b16beb61e52449a895869515501962c5aeb977",
        "cc-news.parquet",
    ),
    "wikipedia": Archive(
        f"{_HUB}/wikimedia/wikipedia/resolve/b04c8d1ceb2f5cd4588862100d08de323dccfbaa"
        "/20231101.en/train-00000-of-00041.parquet",
        "--news",
        "420 MB",
        "Whole articles of English Wikipedia, from November 2023: the first of 41 parts",
        "Wikipedia's contributors; Wikimedia. CC BY-SA",
        "sha256:382e7f6f09e488b24793a7f7cfc659879d5a22da2cf2efec6491665f0c019677",
        "wikipedia.parquet",
    ),
    "dbpedia": Archive(
        "https://downloads.dbpedia.org/2016-10/core-i18n/en/long_abstracts_en.ttl.bz2",
        "--abstracts",
        "size unknown",
        "The abstracts of English Wikipedia, from DBpedia's release 2016-10",
        "Wikipedia's contributors; DBpedia. CC BY-SA",
    ),
    "glove": Archive(
        "https://nlp.stanford.edu/data/glove.6B.zip",
        "--vectors",
        "862 MB",
        "GloVe 6B: 400,000 words at 50, 100, 200 and 300 dimensions",
        "Pennington, Socher and Manning 2014. PDDL",
        "sha256:617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",  # Embeddings.jl
    ),
}
TAGGERS = {
    "pos_anc": Archive(
        "https://s3.amazonaws.com/auxdata.johnsnowlabs.com/public/models"
        "/pos_anc_en_3.0.0_3.0_1614962126490.zip",
        "tagger.model",
        "size unknown",
        "Spark NLP's perceptron tagger, trained on the American National Corpus",
        "John Snow Labs",
    )
}


def source_named(name: str) -> Archive | Site:
    for archive in ARCHIVES.values():
        if name.lower() == archive.file_name.lower():  # which would pass for a site
            return archive
    if "." not in name:
        if name.lower() not in ARCHIVES:
            raise unknown("source", name, [*ARCHIVES, "a site such as example.com"])
        return ARCHIVES[name.lower()]
    if len(name) > MAX_SITE_CHARACTERS or not (match := _SITE.fullmatch(name)):
        raise UserError(
            f"'{name}' is not a site. Write it as example.com or example.com/2019/, in at most "
            f"{MAX_SITE_CHARACTERS} characters, or choose from: {', '.join(ARCHIVES)}."
        )
    path = (match[2] or "").removesuffix("*")
    return Site(match[1].lower(), "" if path == "/" else path)


def overview() -> str:
    rows = [(name, a.option, a.size, a.contents, a.credit) for name, a in ARCHIVES.items()]
    rows.append(
        (
            "SITE[/PATH]",
            "--news",
            "size set by --pages",
            "A site's English pages, as Common Crawl saved them. Many newspapers bar its crawler",
            "Each page is its publisher's; Common Crawl's terms of use apply",
        )
    )
    return "\n".join(
        f"{name:<24}{option:<13}{size}\n    {contents}.\n    {credit}."
        for name, option, size, contents, credit in rows
    )
