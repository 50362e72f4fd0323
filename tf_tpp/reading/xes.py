"""XES, the event logs of process mining: a case is a sequence, and an activity is a mark."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

from tf_tpp.data.table import OpenText, Skipped, Table
from tf_tpp.errors import InputError
from tf_tpp.reading.json_formats import record_table


def refuse_entities(stream: IO[Any]) -> None:
    """Read XML as far as its first element, before which any entity has to be declared."""

    def declared(*_: Any) -> None:
        raise InputError("the XML declares a document type, whose entities are never expanded. Remove its DOCTYPE.")

    parser, begun = expat.ParserCreate(), list[str]()
    parser.StartDoctypeDeclHandler, parser.StartElementHandler = declared, lambda name, _: begun.append(name)
    with suppress(expat.ExpatError):  # which whatever reads it will report
        while not begun and (chunk := stream.read(1 << 12)):
            parser.Parse(chunk)


def xes_table(open_text: OpenText) -> Table:
    """An event's columns are its attributes, and its case's with `case:` in front. Rows are numbered by event."""

    def attributes(element: ElementTree.Element, prefix: str = "") -> dict[str, str]:
        return {prefix + part.attrib["key"]: part.get("value", "") for part in element if "key" in part.attrib}

    def events(skipped: Skipped) -> Iterator[dict[str, str]]:
        seen = Counter[str]()
        with open_text() as stream:
            refuse_entities(stream)
            stream.seek(0)
            for _, element in ElementTree.iterparse(stream):
                if element.tag.rpartition("}")[2] in ("trace", "log"):
                    case = attributes(element, "case:")
                    seen[name := case.get("case:concept:name", str(seen.total() + 1))] += 1
                    case["case:concept:name"] = name + f" ({seen[name]})" * (seen[name] > 1)
                    yield from ({"concept:name": ""} | case | attributes(e) for e in element.iterfind("{*}event"))
                    element.clear()

    defaults = {"time": "time:timestamp", "sequence": "case:concept:name", "mark": "concept:name", "count": "none"}
    return record_table("XES", lambda skipped: enumerate(events(skipped), 1), **defaults)
