"""Reading settings into a dataclass, with errors that name the key.

A field is a str, int, float, bool, timedelta, Literal or dataclass, a list or dict of those, or any such or None.
"""

import dataclasses
import json
import re
from datetime import timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

_PLAIN = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = re.compile(r"([0-9]{1,8})(ms|s|m|h|d) ?")


class SettingsError(ValueError):
    """The settings are refused, with this message."""


@dataclasses.dataclass
class _Setting:
    name: str
    kind: Any
    is_required: bool


def read(kind: type[T], values: object) -> T:
    return cast(T, _convert(kind, values, ""))


@cache
def describe(kind: Any) -> dict[str, _Setting]:
    """A dataclass's fields, by their keys."""
    hints = get_type_hints(kind)
    settings = {}
    for field in dataclasses.fields(kind):
        first, *rest = field.name.split("_")
        is_required = field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
        settings[first + "".join(map(str.capitalize, rest))] = _Setting(field.name, hints[field.name], is_required)
    return settings


def _convert(kind: Any, value: object, path: str) -> object:
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        inner = next(argument for argument in arguments if argument is not NoneType)
        return None if value is None else _convert(inner, value, path)
    if origin is Literal:
        if value not in arguments:
            raise _unexpected(path, "one of " + ", ".join(map(str, arguments)), value)
        return value
    if origin is list:
        if not isinstance(value, list):
            raise _unexpected(path, "a list", value)
        return [_convert(arguments[0], item, f"{path}[{index}]") for index, item in enumerate(value)]
    if origin is dict:
        return {key: _convert(arguments[1], item, f"{path}.{key}") for key, item in _mapping(value, path).items()}
    if kind is timedelta:
        return _duration(value, path)
    if dataclasses.is_dataclass(kind):
        return _dataclass(kind, _mapping(value, path), f"{path}." if path else "")
    if kind not in _PLAIN:
        raise TypeError(f"the setting {path} cannot have the type {kind}")
    # Not isinstance, to which True is an int.
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise _unexpected(path, _PLAIN[kind], value)
    return kind(value)


def _dataclass(kind: Any, values: dict[str, object], prefix: str) -> object:
    settings = describe(kind)
    for key in values:
        if key not in settings:
            known = f"the settings are {', '.join(settings)}" if settings else "there are none"
            raise SettingsError(f"{prefix}{key}: unknown setting; {known}")
    fields = {}
    for key, setting in settings.items():
        if values.get(key) is not None:
            fields[setting.name] = _convert(setting.kind, values[key], prefix + key)
        elif setting.is_required:
            raise SettingsError(f"{prefix}{key}: this setting is required")
    return kind(**fields)


def _mapping(value: object, path: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise _unexpected(path or "settings", "a mapping", value)
    return value


def _duration(value: object, path: str) -> timedelta:
    if not isinstance(value, str) or not value or _DURATION_PART.sub("", value):
        raise _unexpected(path, "a duration such as 90s, 5m or 1h30m", value)
    return timedelta(seconds=sum(int(count) * _SECONDS[unit] for count, unit in _DURATION_PART.findall(value)))


def _unexpected(path: str, expected: str, value: object) -> SettingsError:
    return SettingsError(f"{path}: expected {expected}, found {json.dumps(value)}")
