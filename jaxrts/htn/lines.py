"""Line numbers for the keys of a valid TOML text. tomllib keeps none."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from jaxrts.htn.mistakes import Where

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|'{3}.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n]''', re.S
)


class Lines:
    def __init__(self, text: str) -> None:
        self._found: dict[Where, tuple[int, str, Any]] = {}
        table: Where = ()
        entries: Counter[Where] = Counter()
        for line, statement in _statements(text):
            data = tomllib.loads(statement)
            header = statement.lstrip().startswith("[")
            keys = list(_keys(data, () if header else table))
            if header:
                table = keys[-1][0]
                if table[-1] == 0:  # [[a.list.of.tables]]
                    entries[table] += 1
                    table = (*table[:-1], entries[table] - 1)
                    keys.append((table, None))
            for where, value in keys:
                self._found.setdefault(where, (line, statement, value))

    def of(self, where: Where) -> int | None:
        """The line of a key or, if it is missing, of the nearest one that encloses it."""
        while where and where not in self._found:
            where = where[:-1]
        if not where:
            return None
        line, statement, value = self._found[where]
        quoted = isinstance(value, str) and re.search(f"[\"']{re.escape(value)}[\"']", statement)
        return line + (statement.count("\n", 0, quoted.start()) if quoted else 0)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """A statement ends at the first line break outside strings and brackets."""
    text += "\n"
    line, start, depth = 1, 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and depth == 0:
            yield line, text[start : token.end()]
            line, start = line + text.count("\n", start, token.end()), token.end()


def _keys(data: Any, where: Where, depth: int = 8) -> Iterator[tuple[Where, Any]]:
    """Every key below `where`, as deep as a domain goes."""
    if depth and isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield (*where, key), value
            yield from _keys(value, (*where, key), depth - 1)
