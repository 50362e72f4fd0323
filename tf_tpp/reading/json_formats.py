"""JSON and JSON Lines: records, rows as lists, columns, and EasyTPP's layouts."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from tf_tpp.data.limits import MAX_JSON_CHARACTERS, check_columns
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import SAMPLE_ROWS, OpenText, Row, Skipped, Table, listing, show, table_of
from tf_tpp.errors import EmptyError, InputError, RowError
from tf_tpp.reading.header import grid_table

Items = Callable[[Skipped], Iterator[tuple[int, Any]]]
# Numbers stay text, so that they keep every digit and go the same way as those of a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_COMMENT = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)


def is_json(head: str) -> bool:
    """Whether text starts like JSON, as opposed to a header such as "[time]"."""
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|[-\d.eE+]+\s*(,|\]\s*$)))', _COMMENT.sub("", head)))


def json_table(open_text: OpenText, spelling: Spelling) -> Table:
    def lines(skipped: Skipped) -> Iterator[tuple[int, str]]:
        with open_text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_JSON_CHARACTERS + 1), ""), 1):
                if number > (spelling.skip or 0) and line.strip() and not _COMMENT.match(line):
                    yield number, line
                else:
                    skipped.add("comment" if line.strip() else "empty", (number, [line.strip()]))

    ends = [(line.lstrip()[0], line.rstrip()[-1]) for _, line in islice(lines(Skipped()), 2)]
    if len(ends) == 2 and ends[0][1] in "]}" and ends[1][0] in "[{":  # a whole value, and then another
        return _table("JSON Lines", lambda skipped: ((n, _decode(line, n)) for n, line in lines(skipped)), spelling)
    with open_text() as stream:
        items = _find_items(_decode(stream.read(MAX_JSON_CHARACTERS + 1), 1), spelling.sheet)
    return _table("JSON", lambda skipped: enumerate(items, 1), spelling)


def _decode(text: str, line: int) -> Any:
    if len(text) > MAX_JSON_CHARACTERS:
        raise InputError(f"a JSON document may have {MAX_JSON_CHARACTERS:,} characters. Save it as JSON Lines or CSV.")
    try:
        return _DECODER.decode((_COMMENT.sub("", text) if _COMMENT.search(text, 0, 1 << 16) else text).rstrip())
    except json.JSONDecodeError as error:
        fault = f"line {line + error.lineno - 1}, character {error.colno}, is not valid JSON ({error.msg})"
        raise InputError(f"{fault}. Correct it or, if the file was cut short, get the whole of it.") from None


def _find_items(document: Any, key: str | None) -> list[Any]:
    """The list of events in a document, which may be wrapped in an object or stored by column."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if key in document:
        return _find_items(document[key], None)
    if key:
        raise InputError(f"there is no key {show(key)} for --sheet. The keys are {listing(list(document))}.")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    objects = {name: value for name, value in document.items() if isinstance(value, dict) and value}
    nested, first = (
        [name for name in lists if isinstance(lists[name][0], list | dict)],
        next(iter(objects.values()), {}),
    )
    if not lists and len(objects) == 1 and any(isinstance(value, list | dict) for value in first.values()):
        return _find_items(first, None)
    if "time_since_start" in lists or (not lists and len(objects) < len(document)):
        return [document]
    if len(nested) == 1 or not (lists or all(map(str.isdecimal, first))):
        return lists[nested[0]] if nested else list(objects.values())  # the latter are records under their ids
    columns = lists or {name: list(value.values()) for name, value in objects.items()}
    if nested or len(set(map(len, columns.values()))) > 1:
        raise InputError(f"the events could be under {listing(nested or list(columns))}. Choose one with --sheet.")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _table(format: str, items: Items, spelling: Spelling) -> Table:
    head = [item for _, item in islice(items(Skipped()), SAMPLE_ROWS)]
    first = next(filter(None, head), None)
    listed, record = (True, first[0]) if isinstance(first, list) else (False, first)
    if isinstance(record, dict) and isinstance(record.get("time_since_start"), str if listed else list):
        keys = [key for key in ("time_since_start", "type_event") if key in record]
        roles = dict(zip(("sequence", "time", "mark"), names := ["seq_idx", *keys], strict=False), count="none")
        return table_of("EasyTPP JSON", names, partial(_easytpp, items, keys), **roles)
    if any(isinstance(item, dict) for item in head):
        return record_table(format, items)

    def rows() -> Iterator[Row]:
        return ((n, [*map(_text, item if isinstance(item, list) else [item])] or [""]) for n, item in items(Skipped()))

    return grid_table(format, rows, replace(spelling, skip=None))


def record_table(format: str, items: Items, **defaults: str) -> Table:
    """Numbered records, whose columns are the fields of the first ones."""
    names = list({name: None for row in islice(items(Skipped()), SAMPLE_ROWS) for name in _flatten(*row)})
    check_columns(len(names))
    if not names:
        raise EmptyError

    def rows(skipped: Skipped) -> Iterator[Row]:
        return (
            (row[0], list(map(_flatten(*row).get, names, [""] * len(names), strict=True))) for row in items(skipped)
        )

    return table_of(format, names, rows, **defaults)


def _flatten(number: int, record: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(record, dict):
        raise RowError(number, f"{show(record)} is not a record like the others. Correct or remove it.")
    flat: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(number, value, f"{prefix}{_text(name)}.")
        else:
            flat[prefix + _text(name)] = _text(value)
    return flat


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip().encode(errors="replace").decode()  # JSON can spell lone surrogates, which Arrow refuses
    return "" if value is None else json.dumps(value)


def _easytpp(items: Items, keys: list[str], skipped: Skipped) -> Iterator[Row]:
    """An item is a sequence: a record of parallel lists or, as in the pickles, a list of one record an event."""
    seen = set()
    for place, (number, item) in enumerate(items(skipped)):
        name = _text(item.get("seq_idx", place) if isinstance(item, dict) else place)
        seen.add(name := f"{name} (record {number})" if name in seen else name)
        try:
            lists = [item[key] if isinstance(item, dict) else [event[key] for event in item] for key in keys]
            yield from ((number, [name, *map(_text, event)]) for event in zip(*lists, strict=True))
        except KeyError, TypeError, ValueError:
            raise RowError(number, "time_since_start and type_event must be lists of one length.") from None
