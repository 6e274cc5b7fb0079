"""Messages name an option by its keyword in Python. The command line shows its flag."""

import re

KEYWORD = re.compile(r"""`([a-z_]+)=(?:True|(['"])(.*?)\2)?`""")
SPELT_OTHERWISE = {"formats": "format", "trusted": "trust"}


def with_flags(text: str) -> str:
    """`max_bytes=` becomes --max-bytes, `binary=True` --binary, and `label='y'` --label y."""
    return KEYWORD.sub(_flag, text)


def _flag(match: re.Match[str]) -> str:
    keyword, _, value = match.groups()
    flag = "--" + SPELT_OTHERWISE.get(keyword, keyword).replace("_", "-")
    return flag if value is None else " ".join([flag, value or '""'])
