"""The encoding of a file that does not state one."""

import charset_normalizer

from rejoinder.sources.formats.document import UnreadableError

# Left to choose among all encodings, the library takes short English files for Windows-1250.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def encoding_of(content: bytes) -> str:
    found = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    if not found:
        raise UnreadableError("damaged", "it is not text in UTF-8, UTF-16 or Windows-1252")
    # Not the library's best, which for UTF-8 with a soft hyphen is Windows-1252.
    return min((match.encoding for match in found), key=_ENCODINGS.index)


def decoded(content: bytes) -> str:
    text = content.decode(encoding_of(content)).removeprefix("\ufeff")
    if "\0" in text.rstrip("\0"):
        raise UnreadableError("damaged", "it is binary, or UTF-16 with no byte-order mark")
    return text
