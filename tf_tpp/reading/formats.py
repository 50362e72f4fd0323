"""A file's table, whatever its format. The format is told from the content, so that standard input works too."""

import codecs
import re
from functools import partial
from pathlib import Path

from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import Table, show
from tf_tpp.errors import InputError
from tf_tpp.reading.binary_formats import excel_table, npy_table, parquet_table
from tf_tpp.reading.delimited import delimited_table
from tf_tpp.reading.json_formats import is_json, json_table
from tf_tpp.reading.memetracker import PHRASE_THEN_MENTION, memetracker_table
from tf_tpp.reading.xes import xes_table


def open_table(path: Path, spelling: Spelling) -> Table:
    with path.open("rb") as stream:
        magic = stream.read(8)
    if magic.startswith(b"PK\x03\x04"):
        return excel_table(path, spelling)
    if magic.startswith((b"PAR1", b"\x93NUMPY")):
        return parquet_table(path) if magic.startswith(b"PAR1") else npy_table(path)
    if re.match(rb"\x80[\x02-\x05]", magic) or path.suffix.lower() in (".pkl", ".pickle"):
        raise InputError(
            "this is a pickle, and loading one can run any code, so tf-tpp never does. If you trust it, convert it: "
            "pandas.DataFrame(pandas.read_pickle(FILE)).to_csv('events.csv') for a table, or json.dump for EasyTPP's."
        )
    try:
        codec = codecs.lookup(spelling.encoding or "utf-8").name
        # A byte that does not decode matters only in a column that is used, and is refused there.
        open_text = partial(open, path, encoding="utf-8-sig" if codec == "utf-8" else codec, errors="replace")
        with open_text() as text:
            head = text.read(1 << 16)
    except LookupError, UnicodeError:
        raise InputError(f"{show(spelling.encoding)} is not its encoding. Try --encoding cp1252 or utf-16.") from None
    if sum(found != spelling.separator for found in re.findall(r"[\x00-\x08\x0e-\x1a]", head)) > len(head) / 20:
        advice = "Save it as CSV or, if it is text in UTF-16, give --encoding utf-16"
        raise InputError(f"this is neither UTF-8 text nor xlsx, Parquet, .npy, zip or gzip. {advice}.")
    if re.match(r"(?i)\s*<(!doctype|!--|html|\?xml|log\b)", head):
        if not re.search(r"<(\w+:)?log\b", head):
            raise InputError("this is a web page, or XML that is not XES. Download the raw file, or export it as CSV.")
        return xes_table(open_text)
    if re.search(PHRASE_THEN_MENTION, head):
        return memetracker_table(open_text)
    return json_table(open_text, spelling) if is_json(head) else delimited_table(open_text, spelling)
