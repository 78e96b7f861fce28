"""scripts/setup installs with uv, which must look where pip would."""

import os

import pytest

from with_pip_settings import pip_settings, uv_environment

PIP_CONF = """
[global]
index-url = https://global.example/simple
cert = /etc/our certificates.pem
timeout = 60.0
find-links =
    /wheels/one
    /wheels/two
[install]
index-url = https://install.example/simple?a=b
extra-index-url = https://file.example/simple
[download]
proxy = http://unused.example
"""


@pytest.fixture
def bare_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_", "HTTP"))]:
        monkeypatch.delenv(name)


@pytest.mark.usefixtures("bare_environment")
def test_pips_settings_reach_uv_in_pips_order_of_precedence(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(PIP_CONF)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "https://one.example https://two.example")
    expected = {
        "UV_DEFAULT_INDEX": "https://install.example/simple?a=b",
        "UV_INDEX": "https://one.example https://two.example",
        "UV_FIND_LINKS": "/wheels/one,/wheels/two",
        "UV_HTTP_TIMEOUT": "60",
        "SSL_CERT_FILE": "/etc/our certificates.pem",
    }
    found = uv_environment(pip_settings())
    assert {name: found[name] for name in expected} == expected
    assert found.get("HTTPS_PROXY") != "http://unused.example"


def test_a_setting_made_for_uv_wins(monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://uv.example")
    found = uv_environment({"index-url": "https://pip.example"})
    assert found["UV_DEFAULT_INDEX"] == "https://uv.example"
