"""Marks and sequence ids as integer codes and their names."""

import sys
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

BLANK = "(blank)"  # the name of a missing mark or sequence id
Labels = tuple[np.ndarray, tuple[str, ...]]  # a code per event, and the name of each code


def label_text(value: Any) -> str:
    """A mark or id as text, so that 7, 7.0 and " 7" are the same label in every format."""
    if not isinstance(value, str):
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        value = "" if pd.isna(value) is True else str(int(value) if whole else value)
    text = unicodedata.normalize("NFC", value.strip())
    return (text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text) or BLANK


def encode(labels: Any) -> Labels:
    """Code the labels by their sorted names, so that the order of the rows does not matter."""
    codes, found = pd.factorize(pd.Series(labels), use_na_sentinel=True)
    texts = [label_text(value) for value in found.tolist()] + [BLANK] * bool((codes < 0).any())
    names = sorted(dict.fromkeys(texts))
    names.sort(key=lambda text: len(text) if text.isdigit() else sys.maxsize)  # whole numbers first, by value
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[text] for text in texts], np.int32)[codes], tuple(names)
