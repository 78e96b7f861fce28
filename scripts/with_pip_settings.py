"""Runs a command with pip's index and certificate settings in the variables that uv reads.

Usage: python scripts/with_pip_settings.py uv pip install ...

uv reads none of pip's settings, so behind a mirror or a company's certificate it would fail where
pip works. They are passed as variables because an index's address may hold a password.
"""

import os
import subprocess
import sys
from ast import literal_eval

# Each of pip's settings, the variables that stand for it, and what separates a list's items there.
VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", None),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", None),
    "client-cert": ("SSL_CLIENT_CERT", None),
    "proxy": ("HTTPS_PROXY HTTP_PROXY", None),
}


def pip_settings() -> dict[str, str]:
    """As `pip install` sees them: the environment wins over [install], and that over [global]."""
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    pairs = [line.partition("=")[::2] for line in listed.splitlines()]
    return {
        key.removeprefix(section): literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in pairs
        if key.startswith(section)
    }


def uv_environment(settings: dict[str, str]) -> dict[str, str]:
    """A variable of uv's own that is already set is left as it is."""
    variables = {"UV_SYSTEM_CERTS": "true"}  # pip trusts the system's certificates too
    for setting, (names, separator) in VARIABLES.items():
        if value := settings.get(setting):
            joined = separator.join(value.split()) if separator else value
            variables |= dict.fromkeys(names.split(), joined)
    if timeout := settings.get("timeout") or settings.get("default-timeout"):
        variables["UV_HTTP_TIMEOUT"] = str(round(float(timeout)))
    if settings.get("extra-index-url"):  # pip looks for a pinned version in every index
        variables["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    own = {name: value for name, value in os.environ.items() if name.startswith("UV_")}
    return {**os.environ, **variables, **own}


if __name__ == "__main__":
    chosen, command = pip_settings(), sys.argv[1:]
    if chosen.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        command.append("--no-index")
    os.execvpe(command[0], command, uv_environment(chosen))
