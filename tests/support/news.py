"""Made-up articles, as web pages and as WARC records."""

import random

BODY = [
    "The council voted on Tuesday to close the old bridge, and the caf\u00e9s beside it objected.",
    "\u201cWe cannot mend it with traffic on it,\u201d the engineer told a crowded hall.",
]
TEXT = "\n\n".join(BODY)
PARAGRAPHS = "".join(f"<p>{paragraph}</p>" for paragraph in BODY)


def html(body=f"<article>{PARAGRAPHS}</article>", head=""):
    menu = '<nav><a href="/">Home</a> <a href="/join">Subscribe to read more today.</a></nav>'
    return f"<!DOCTYPE html>\n<html><head>{head}</head><body>{menu}{body}</body></html>"


def article(text, **stated):
    unknown = dict.fromkeys(["title", "author", "outlet", "date", "path"])
    return {"article_id": "a1", "url": "a.txt", "text": text, **unknown, **stated}


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def record(url, content=b"", status="200 OK", headers="Content-Type: text/html", kind="response"):
    block = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + content
    fields = [
        *("WARC/1.0", f"WARC-Type: {kind}", f"WARC-Target-URI: {url}"),
        *(f"Content-Type: application/http; msgtype={kind}", f"Content-Length: {len(block)}"),
    ]
    return "\r\n".join(fields).encode() + b"\r\n\r\n" + block + b"\r\n\r\n"


def words(seed, count):
    """Words that share no run with those of another seed."""
    draw = random.Random(seed)
    return [f"w{draw.randrange(5000)}" for _ in range(count)]
