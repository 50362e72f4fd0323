"""JSON and JSON Lines: records, rows as lists, columns, and EasyTPP's layout."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TextIO

from tf_tpp.data.limits import MAX_JSON_CHARACTERS, check_columns
from tf_tpp.data.table import SAMPLE_ROWS, Row, RowError, Table, listing, show, table_of
from tf_tpp.errors import InputError
from tf_tpp.reading.header import grid_table

Items = Callable[[], Iterator[tuple[int, Any]]]
# Numbers stay text, so that they keep every digit and go the same way as those of a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_COMMENT = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)


def is_json(head: str) -> bool:
    """Whether text starts like JSON, as opposed to a header such as "[time]"."""
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|[-\d.eE+]+\s*(,|\]\s*$)))', _COMMENT.sub("", head)))


def json_table(open_text: Callable[[], TextIO], key: str | None, skip: int | None) -> Table:
    def lines() -> Iterator[tuple[int, str]]:
        with open_text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_JSON_CHARACTERS + 1), ""), 1):
                if number > (skip or 0) and line.strip() and not _COMMENT.match(line):
                    yield number, line

    first = [line.strip() for _, line in islice(lines(), 2)]
    if len(first) == 2 and first[0][-1] in "]}" and first[1][0] in "[{":  # a whole value, and then another
        return _table("JSON Lines", lambda: ((number, _decode(line, number)) for number, line in lines()))
    del first
    with open_text() as stream:
        items = _find_items(_decode(stream.read(MAX_JSON_CHARACTERS + 1), 1), key)
    return _table("JSON", lambda: enumerate(items, 1))


def _decode(text: str, line: int) -> Any:
    if len(text) > MAX_JSON_CHARACTERS:
        raise InputError(f"a JSON document may have {MAX_JSON_CHARACTERS:,} characters. Save it as JSON Lines or CSV.")
    try:
        return _DECODER.decode((_COMMENT.sub("", text) if _COMMENT.search(text, 0, 1 << 16) else text).rstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {line + error.lineno - 1}, character {error.colno}, is not valid JSON ({error.msg}). "
            "Correct it or, if the file was cut short, get the whole of it."
        ) from None


def _find_items(document: Any, key: str | None) -> list[Any]:
    """The list of events in a document, which may be wrapped in an object or stored by column."""
    if isinstance(document, list):
        return document
    if key in document:
        return _find_items(document[key], None) if isinstance(document[key], list | dict) else []
    if isinstance(document.get("time_since_start"), list):
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    parts: dict[str, Any] = {
        name: value for name, value in document.items() if isinstance(value, list | dict) and value
    }
    lists = {name: value for name, value in parts.items() if isinstance(value, list)}
    nested = [name for name, value in lists.items() if isinstance(value[0], list | dict)]
    if len(nested) > 1:
        raise InputError(f"the events could be under {listing(nested)}. Choose one with --sheet.")
    if key:
        raise InputError(f"there is no key {show(key)} for --sheet. The keys are {listing(list(document))}.")
    if nested:
        return lists[nested[0]]
    if len(parts) == 1 and not lists and any(isinstance(v, list | dict) for v in next(iter(parts.values())).values()):
        return _find_items(next(iter(parts.values())), None)
    if not lists and len(parts) < len(document):
        return [document]
    if not lists and not all(name.isdecimal() for name in next(iter(parts.values()), {})):
        return list(parts.values())  # records under their ids
    columns = lists or {name: list(value.values()) for name, value in parts.items()}
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"the lists {listing(list(columns))} differ in length. Choose one with --sheet.")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _table(format: str, items: Items) -> Table:
    head = [item for _, item in islice(items(), SAMPLE_ROWS)]
    if not head:
        raise InputError("the JSON holds no events. Check that it is the right file.")
    if isinstance(head[0], dict) and isinstance(head[0].get("time_since_start"), list):
        return _easytpp_table(items, "type_event" in head[0])
    if not any(isinstance(item, dict) for item in head):
        return grid_table(format, lambda: ((n, _cells(item)) for n, item in items()), None)
    names = list({name: None for item in head if isinstance(item, dict) for name in _flatten(item)})
    check_columns(len(names))

    def rows() -> Iterator[Row]:
        for number, item in items():
            if not isinstance(item, dict):
                raise RowError(number, f"{show(item)} is not a record like the others. Correct or remove it.")
            record = _flatten(item)
            yield number, [_text(record.get(name)) for name in names]

    return table_of(format, names, rows)


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{name}.{inner}": item for inner, item in _flatten(value).items()})
        else:
            flat[_text(name)] = value
    return flat


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip().encode(errors="replace").decode()  # JSON can spell lone surrogates, which Arrow refuses
    return "" if value is None else json.dumps(value)


def _cells(item: Any) -> list[str]:
    return [_text(value) for value in (item if isinstance(item, list) else [item])] or [""]


def _easytpp_table(items: Items, marked: bool) -> Table:
    """One record per sequence, with parallel lists of times and types. A row's number is that of its record."""

    def rows() -> Iterator[Row]:
        seen = set()
        for place, (number, item) in enumerate(items()):
            times = item.get("time_since_start") if isinstance(item, dict) else None
            marks = item.get("type_event") if marked and times is not None else times
            if not (isinstance(times, list) and isinstance(marks, list) and len(times) == len(marks)):
                raise RowError(
                    number, "time_since_start and type_event must be lists of one length. Correct the record."
                )
            name = _text(item.get("seq_idx", place))
            name = f"{name} (record {number})" if name in seen else name
            seen.add(name)
            for time, mark in zip(times, marks, strict=True):
                yield number, [_text(time), name, _text(mark)]

    names = ["time_since_start", "seq_idx", "type_event"][: 2 + marked]
    return table_of("EasyTPP JSON", names, rows, defaults=dict(zip(("time", "sequence", "mark"), names, strict=False)))
