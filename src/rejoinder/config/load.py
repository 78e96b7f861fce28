"""Settings in layers: a preset, then a file, then `key=value` pairs."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from rejoinder.config.data_settings import ServiceSettings
from rejoinder.config.files import locate, read_toml
from rejoinder.config.setting_types import SystemName, Url
from rejoinder.config.settings import Settings
from rejoinder.config.switches import SWITCHES_OFF
from rejoinder.config.systems import load_system
from rejoinder.errors import UserError

T = TypeVar("T")

_URL = re.compile(r"|https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^@?#\s]*)?", re.IGNORECASE)
_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def load_settings(
    preset: str = "default",
    config: Path | None = None,
    assignments: Sequence[str] = (),
    saved: Mapping[str, Any] | None = None,
) -> Settings:
    """`saved` holds the values of an earlier command, laid over the preset."""
    values = _layered(preset, config, assignments, saved or {})
    sections = get_type_hints(Settings)
    return Settings(**{name: _section(name, kind, values) for name, kind in sections.items()})


def load_services(config: Path | None, assignments: Sequence[str]) -> ServiceSettings:
    """These alone, which are needed to reach a root's saved settings."""
    return _section("services", ServiceSettings, _layered("default", config, assignments, {}))


def _section(name: str, kind: type[T], values: Mapping[str, Any]) -> T:
    return kind(**{field: values[f"{name}.{field}"] for field in get_type_hints(kind)})


def _layered(
    preset: str, config: Path | None, assignments: Sequence[str], saved: Mapping[str, Any]
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for path in (locate("preset", "default"), locate("preset", preset)):
        values |= _checked(_dotted(read_toml(path)), str(path))
    if saved:  # by a release that lacked a switch, if it is not among them
        values |= SWITCHES_OFF
    # A saved system's package may be gone, which must not stop a command that never runs it.
    values |= _checked(saved, "the root's settings.json", system=str)
    for _, layer in _given(config, assignments):
        values |= layer
    return values


def given_settings(config: Path | None, assignments: Sequence[str]) -> dict[str, str]:
    """Where each setting that a command gives comes from: the file's name, or `--set`."""
    return {key: origin for origin, layer in _given(config, assignments) for key in layer}


def _given(config: Path | None, assignments: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    if config:
        yield str(config), _checked(_dotted(read_toml(config)), str(config))
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes key=value, such as train.epochs=2, not '{assignment}'.")
        yield "--set", _checked({key.strip(): value.strip()}, "--set")


def flatten(settings: Settings, *sections: str) -> dict[str, Any]:
    """The named sections, or all, as `section.name` keys."""
    return _dotted({k: v for k, v in asdict(settings).items() if not sections or k in sections})


def _dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= _dotted(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _known_system(name: str) -> str:
    return load_system(name).reference


def _checked(
    values: Mapping[str, Any], origin: str, system: Callable[[str], str] = _known_system
) -> dict[str, Any]:
    kinds = {
        f"{section}.{name}": hint
        for section, kind in get_type_hints(Settings).items()
        for name, hint in get_type_hints(kind, include_extras=True).items()
    }
    checked = {}
    for written, value in values.items():
        key = written.lower()
        if key not in kinds:
            nearest = get_close_matches(key, kinds, 1, cutoff=0)[0]
            raise UserError(f"Unknown setting '{written}' in {origin}. Did you mean '{nearest}'?")
        try:
            checked[key] = _convert(value, kinds[key], system)
        except ValueError as error:
            shown = "" if kinds[key] is Url else f", not {value!r}"  # it may hold a password
            raise UserError(f"{key} in {origin} must be {error}{shown}.") from error
    return checked


def _convert(value: Any, kind: Any, system: Callable[[str], str]) -> Any:
    """`value` as `kind`, read from text if need be. A ValueError says what was wanted."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        number, limits = _convert(value, arguments[0], system), arguments[1]
        if not limits.low <= number <= limits.high or number == math.inf:
            upper = "" if math.isinf(limits.high) else f" and at most {limits.high}"
            raise ValueError(f"at least {limits.low}{upper}")
        return number
    if origin is tuple:
        if isinstance(value, str):
            value = [item.strip() for item in value.strip("[]").split(",") if item.strip()]
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(item, arguments[0], system) for item in items)
    if kind is SystemName:
        return system(_scalar(value, str))
    if kind is Url:
        if not _URL.fullmatch(url := _scalar(value, str)):
            raise ValueError("an http:// or https:// address. Credentials go in the environment")
        return re.sub("^[^:]*", lambda scheme: scheme[0].lower(), url.rstrip("/"))
    if origin is Literal:
        choice = _scalar(str(value), str).lower()
        if choice not in arguments:
            raise ValueError(" or ".join(arguments))
        return choice
    return _scalar(value, kind)


def _scalar(value: Any, kind: Any) -> Any:
    if isinstance(value, str):
        text = value.strip("\"'")
        try:
            return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            raise ValueError(_NAMES[kind]) from None
    if type(value) is kind or (kind is float and type(value) is int):
        return kind(value)
    raise ValueError(_NAMES[kind])
