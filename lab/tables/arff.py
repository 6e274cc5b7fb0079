"""WEKA's ARFF files. As in WEKA, a line is a list of words, so `shlex` can split it.

The ARFF parsers of SciPy and liac-arff both refuse NSL-KDD's published files, which WEKA reads.
"""

import re
import shlex
from functools import lru_cache
from itertools import islice
from typing import TextIO

from wsnlab.tables.sheet import Sheet, TableError, as_columns

BATCH_ROWS = 10_000
SPECIAL = re.compile(r"""['"%]""")


def read_arff(text: TextIO) -> Sheet:
    rows = ((line, words) for line, each in enumerate(text, 1) if (words := _words(each, line)))
    header = []
    for _, (keyword, *rest) in rows:
        if keyword.lower() == "@attribute" and rest:
            header.append(rest[0])
        elif keyword.lower() == "@data" and header:
            break
    else:
        raise TableError("it is ARFF, but lacks its @attribute lines or its @data line.")
    sheet = Sheet(header)
    while batch := list(islice(rows, BATCH_ROWS)):
        if any(words[0] == "{" or words[-1] == "}" for _, words in batch):
            raise TableError("it has sparse or weighted rows, in braces. Save it as CSV in WEKA.")
        sheet.add(as_columns(batch, len(header), missing="?"))
    return sheet


def _words(text: str, line: int) -> list[str]:
    """Commas, spaces and tabs separate. `shlex` is slow, so it starts at the first quote or %."""
    start = found.start() if (found := SPECIAL.search(text)) else len(text)
    plain = text[:start]
    if ",," in f",{plain}":  # WEKA wants a ? where other programs leave a cell empty
        plain = re.sub(r"(^|,)(?=,)", r"\1?", plain)
    words = plain.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    try:
        return words + _quoted_words(text[start:])
    except ValueError:
        raise TableError(f"line {line:,} has a quote that is not closed. Mend it.") from None


@lru_cache(maxsize=1024)
def _quoted_words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars="{}")
    lexer.whitespace_split, lexer.commenters, lexer.escapedquotes = True, "%", "'\""
    lexer.whitespace += ","
    return [re.sub(r"""\\(['"%])""", r"\1", word) for word in lexer]  # WEKA escapes all three
