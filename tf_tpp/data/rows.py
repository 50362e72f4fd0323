"""From a table to its rows of times, marks, sequences and counts. Files and frames both come this way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data import counts, numbers, values
from tf_tpp.data.column_names import find_column
from tf_tpp.data.filters import Filter, passing
from tf_tpp.data.labels import encode
from tf_tpp.data.limits import check_events
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.stamp_parts import Parts
from tf_tpp.data.table import Skipped, Table, listing, show
from tf_tpp.data.time_column import find_stamp
from tf_tpp.data.times import TimeParser
from tf_tpp.errors import InputError, RowError
from tf_tpp.files import unescape_formula


def read_rows(
    table: Table, given: dict[str, Any], spelling: Spelling, where: Sequence[str] = (), gaps: bool = False
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """The rows that pass `where` in the table's order, an account of them, and notices. `given` has columns by role."""
    wanted = table.defaults | {role: column for role, column in given.items() if column is not None}
    roles = [role for role in wanted if role != "time" and (role, wanted[role]) != ("count", counts.NONE)]
    columns = {role: find_column(table, wanted[role], f"--{role.partition(':')[0]}") for role in roles}
    valued = {role: table.title(columns[role]) for role in roles if role.startswith(values.PREFIX)}
    signs = {role: spelling.decimal or numbers.decimal_sign(table, columns[role]) for role in valued}
    filters = [Filter(test, table, spelling.decimal) for test in where]
    check_events(0 if filters else table.rows)
    if (passed := passing(filters, table.sample, Skipped())).any():
        table.sample = table.sample[passed]
    parts, skipped, unnumbered = Parts(table, spelling, columns.values()), Skipped(), Skipped()
    parser = TimeParser(table, find_stamp(parts, wanted.get("time"), gaps), spelling, gaps)
    late = gaps or spelling.year  # a row that is left out still moves the clock or the year on
    kept, passes, batches = 0, [], {role: list[Any]() for role in roles}
    used = dict.fromkeys([*parser.columns, *columns.values(), *(test.column for test in filters)])
    for frame in table.batches(list(used), skipped):
        passes.append(passing(filters, frame, unnumbered))
        frame = frame[passes[-1]] if filters and not late else frame
        check_events(kept := kept + len(frame))
        if len(frame):
            parser.add(frame)
            for role, column in columns.items():
                if role in valued:
                    cells = frame[column].where(passes[-1]) if late else frame[column]
                    batches[role].append(values.parse(cells, signs[role], valued[role]))
                elif role == "count":
                    batches[role].append(counts.parse(frame[column], spelling))
                else:
                    batches[role].append(_coded(frame[column]))
    passed = np.concatenate(passes)
    unread = [f"{count:,} had no number for {test}, from {first}." for test, (count, first) in unnumbered.items()]
    if not passed.any():
        raise InputError(" ".join([f"none of the {len(passed):,} rows passes --where {listing([*where])}.", *unread]))
    rows = parser.finish().to_frame("time")
    for role in roles:
        if role in valued:
            rows[values.PREFIX + unescape_formula(valued[role])] = np.concatenate(batches.pop(role))
        else:
            rows[role] = np.concatenate(batches[role]) if role == "count" else _labels(batches.pop(role), table.format)
    notices = [f"Skipped {count:,} {reason} line(s), from {first}." for reason, (count, first) in skipped.items()]
    notices += [" ".join([f"--where left out {(~passed).sum():,} of {len(passed):,} rows.", *unread])] if where else []
    if gaps:
        waits = rows["time"] if rows["time"].dtype.kind == "m" else rows["time"].astype(float)
        rows["wait"], rows["time"] = waits, (waits.groupby(rows["sequence"]) if "sequence" in rows else waits).cumsum()
    elif "count" not in wanted:
        counts.refuse(parts, parser.stamp, rows["time"], notices)
    account: dict[str, Any] = {"format": table.format, "time": parser.title, "date_order": parser.order}
    account |= {role: table.title(columns[role]) if role in columns else None for role in ("mark", "sequence", "count")}
    account |= {"skipped": {reason: count for reason, (count, _) in skipped.items()}, "filtered": int((~passed).sum())}
    return rows[passed] if late else rows, account | {"rows": len(passed)}, notices + parser.notices


def _coded(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """A batch of labels as codes and distinct values, so that a large file's text is never all in memory."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    if found.dtype == "str" and (garbled := found.str.contains("\ufffd", regex=False)).any():
        fault = f"{show(found[garbled][0])} is not UTF-8 text. Name the file's encoding, such as --encoding cp1252."
        raise RowError(column.index[np.argmax(garbled[codes])], fault)
    return codes.astype(np.int32), pd.Series(found if found.dtype.kind == "f" else found.astype(str))


def _labels(batches: list[tuple[np.ndarray, pd.Series]], format: str) -> pd.Categorical:
    places, found = pd.factorize(pd.concat(found for _, found in batches), use_na_sentinel=False)
    distinct, names = encode(found.map(unescape_formula) if found.dtype == "str" and format != "table" else found)
    tables = zip(np.split(distinct[places], np.cumsum([len(found) for _, found in batches])), batches, strict=False)
    return pd.Categorical.from_codes(np.concatenate([table[codes] for table, (codes, _) in tables]), names)
