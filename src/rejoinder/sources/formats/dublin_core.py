"""The Dublin Core properties, by which both Word files and EPUBs describe themselves."""

from lxml import etree

from rejoinder.sources.formats.document import Document, stated, stated_date


def xml_root(content: bytes) -> etree._Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))


def described(text: str, properties: bytes, heading: str | None = None) -> Document:
    root = xml_root(properties)

    def values(*names: str) -> list[str]:
        found = (stated(element.text) for name in names for element in root.iter(f"{{*}}{name}"))
        return list(filter(None, found))

    return Document(
        text,
        title=next(iter(values("title")), heading),
        author=stated(", ".join(values("creator"))),
        outlet=next(iter(values("publisher")), None),
        date=stated_date(next(iter(values("date", "created")), None)),
    )
