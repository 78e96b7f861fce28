"""A later command works where the files that the root's settings name are absent."""

from pathlib import Path

import pytest
import trustme

from rejoinder.config.files import locate
from rejoinder.context import continuing
from rejoinder.errors import UserError
from rejoinder.retrieve.server import search_server
from support.commands import rejoinder
from support.replies import OPINION


def test_a_quoting_system_needs_no_styles_file(small_root, tmp_path):
    (styles := tmp_path / "own.toml").write_bytes(locate("style", "thesis").read_bytes())
    continuing(str(small_root), None, None, [f"examples.styles={styles}"]).save_settings()
    asking = ["reply", OPINION, "--system=retrieval", "--root", small_root]
    expected = rejoinder(*asking)
    styles.unlink()
    found = rejoinder(*asking)
    assert (found.status, found.out) == (0, expected.out), found.err


def test_the_authority_is_kept_without_its_key_and_only_for_its_server(tmp_path):
    root, file, authority = tmp_path / "root", tmp_path / "ca.pem", trustme.CA()
    file.write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    chosen = ["services.search_url=https://127.0.0.1:1", f"services.search_ca={file}"]
    continuing(str(root), None, None, chosen).save_settings()
    file.unlink()

    def server(*assignments):
        return search_server(continuing(str(root), None, None, [*assignments]).settings.services)

    assert server().authority == authority.cert_pem.bytes().decode().strip()
    assert not any(b"PRIVATE" in f.read_bytes() for f in filter(Path.is_file, root.rglob("*")))
    with pytest.raises(UserError, match=r"Cannot read .*ca\.pem"):
        server("services.search_url=https://127.0.0.1:2")
