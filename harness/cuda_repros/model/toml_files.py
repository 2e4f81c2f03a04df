"""Reads a TOML file into a typed structure, with errors that name the file, key and cause."""

import functools
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
import tomli  # tomllib, but compiled: three times as fast.
from msgspec import inspect

from cuda_repros.system.errors import UserError, did_you_mean

FORMAT = 1
MAX_BYTES = 1 << 20

T = TypeVar("T")


def read_toml(path: Path, kind: type[T], *, newest_format: int = FORMAT) -> T:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
        # Floats stay text, or the version 12.10 would read as 12.1.
        table = tomli.loads(path.read_text("utf-8-sig"), parse_float=str)
        if not table:
            raise ValueError("it is empty, as a failed copy leaves a file")
        known = [str(number) for number in range(1, newest_format + 1)]
        if str(version := table.pop("format", FORMAT)) not in known:
            readable = " and ".join(known)
            raise ValueError(f"format {version!r} is unknown; this release reads format {readable}")
        return msgspec.convert(_conform(table, _schema(cast(Hashable, kind)), ""), kind)
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text, which TOML requires") from error
    except tomli.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}{_the_line(error)}") from error
    except RecursionError as error:
        raise UserError(f"{path}: it is nested too deeply to be read") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}") from error


def _the_line(error: tomli.TOMLDecodeError) -> str:
    line = error.doc.split("\n")[error.lineno - 1].strip()
    if re.match(r"\d\.\d", error.doc[max(error.pos - 1, 0) :]):
        return f": {line[:100]!r}; a version with two dots needs quotes"
    return f": {line[:100]!r}"


_schema = functools.cache(inspect.type_info)


def _conform(value: Any, schema: inspect.Type, where: str) -> Any:
    """Refuses unknown keys and words with a suggestion, and reads a bare number as text."""
    if isinstance(schema, inspect.UnionType):
        for option in schema.types:
            value = _conform(value, option, where)
    elif isinstance(schema, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in schema.fields}
        prefix = f"{where}." if where else ""
        for key in value.keys() - fields.keys():
            raise ValueError(f"unknown key `{prefix}{key}`{did_you_mean(key, fields)}")
        return {key: _conform(item, fields[key], prefix + key) for key, item in value.items()}
    elif isinstance(schema, inspect.DictType) and isinstance(value, dict):
        return {k: _conform(item, schema.value_type, f"{where}.{k}") for k, item in value.items()}
    elif isinstance(schema, inspect.CollectionType) and isinstance(value, list):
        return [_conform(item, schema.item_type, where) for item in value]
    elif isinstance(schema, inspect.StrType) and type(value) is int:
        return str(value)
    elif isinstance(schema, inspect.LiteralType) and value not in schema.values:
        words = [str(word) for word in schema.values]
        hint = did_you_mean(str(value).lower(), words)
        raise ValueError(f"`{where}` is {value!r}{hint}; it must be one of {', '.join(words)}")
    return value
