"""Rewrites an HDDL file in the one layout that unified-planning reads correctly.

Its reader wants sections and keys in a fixed order, knows only some requirements, and drops a
method's `:constraints` in silence. It also takes a millisecond for each atom of `:init`, so those
are set aside here.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from jaxrts.errors import InputError
from jaxrts.files import suggest

MAX_DEPTH = 40
_SECTIONS = {
    "domain": (
        ":requirements", ":types", ":constants", ":predicates", ":functions",
        ":task", ":method", ":action",
    ),
    "problem": (":domain", ":requirements", ":objects", ":htn", ":init", ":goal", ":metric"),
}  # fmt: skip
_NETWORK = (":ordered-subtasks", ":subtasks", ":ordering", ":constraints")
_KEYS = {
    ":task": (":parameters",),
    ":method": (":parameters", ":task", ":precondition", *_NETWORK),
    ":action": (":parameters", ":precondition", ":effect"),
    ":htn": (":parameters", *_NETWORK),
}
_SYNONYMS = {":tasks": ":subtasks", ":ordered-tasks": ":ordered-subtasks", ":order": ":ordering"}
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":derived": "derived predicates",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    "either": "'either' types",
    "sortof": "'sortof' constraints",
    "preference": "preferences",
    "oneof": "uncertain states and effects",
}


class Form(list):
    """Words and forms in parentheses."""

    def __init__(self, line: int, items: Iterable[Any] = ()) -> None:
        super().__init__(items)
        self.line = line

    @property
    def head(self) -> str:
        return self[0] if self and isinstance(self[0], str) else ""

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


class Tidied(NamedTuple):
    text: str
    lines: list[int]  # the line in the file, for each line of `text`
    sections: list[Form]  # as in `text`
    atoms: list[Form]  # taken out of :init


def tidy(text: str, kind: str) -> Tidied:
    """`kind` is "domain" or "problem"."""
    match _parse(text):
        case [["define", [found, str()] as title, *sections] as whole] if found == kind:
            pass
        case [["define", ["domain" | "problem" as found, _], *_]] if found != kind:
            raise InputError(f"this is a {found}, and the {kind} was expected")
        case _:
            raise InputError(f"expected one (define ({kind} NAME) ...)")
    groups: dict[str, list[Form]] = {name: [] for name in _SECTIONS[kind]}
    for section in sections:
        if not isinstance(section, Form):
            raise whole.error(f"unexpected {section!r} between the sections")
        if section.head in _UNSUPPORTED:
            raise section.error(f"{_UNSUPPORTED[section.head]} are not supported")
        if section.head not in groups:
            raise section.error(f"unknown section {section.head!r}{suggest(section.head, groups)}")
        if section.head in _KEYS:
            groups[section.head].append(_keyed(section))
        elif len(section) > 1:
            groups[section.head].append(section)
    groups[":requirements"] = [Form(whole.line, [":requirements", ":hierarchy"])]
    atoms: list[Form] = []
    if kind == "problem":
        if not groups[":htn"]:
            raise InputError("there is no :htn section: problems without tasks are not supported")
        rest = Form(whole.line, [":init"])
        for item in (item for section in groups[":init"] for item in section[1:]):
            words = isinstance(item, Form) and item and all(isinstance(w, str) for w in item)
            (atoms if words else rest).append(item)
        groups[":init"] = [rest]
    pieces: list[str] = []
    lines = [whole.line]
    ordered = [section for group in groups.values() for section in group]
    _write(Form(whole.line, ["define", title, *ordered]), pieces, lines)
    return Tidied(" ".join(pieces), lines, ordered, atoms)


def _parse(text: str) -> Any:
    opened = [Form(0)]
    for number, line in enumerate(re.split(r"\r\n?|\n", text.lower()), 1):
        for word in re.findall(r"[()]|[^\s()]+", line.partition(";")[0]):
            if word == "(":
                opened.append(Form(number))
                opened[-2].append(opened[-1])
                if len(opened) > MAX_DEPTH:
                    raise opened[-1].error(f"nested more than {MAX_DEPTH} deep")
            elif word != ")":
                opened[-1].append(word)
            elif len(opened) == 1:
                raise InputError(f"line {number}: this ')' closes nothing")
            elif (form := opened.pop()).head in ("either", "sortof", "preference", "oneof"):
                raise form.error(f"{_UNSUPPORTED[form.head]} are not supported")
    if len(opened) > 1:
        raise opened[-1].error("this '(' is never closed")
    return opened[0]


def _keyed(section: Form) -> Form:
    """A task, a method, an action or the first network, with its keys in order."""
    start, keys = 1 if section.head == ":htn" else 2, _KEYS[section.head]
    if start == 2 and not (section[1:] and isinstance(section[1], str) and section[1][0] != ":"):
        raise section.error(f"{section.head} needs a name")
    given: dict[str, Any] = {}
    for index in range(start, len(section), 2):
        match section[index : index + 2]:
            case [str(word), Form() as value]:
                key = _SYNONYMS.get(word, word)
            case _:
                raise section.error(f"{section.head} takes keys, each followed by parentheses")
        if key not in keys:
            raise value.error(f"{section.head} has no key {key!r}{suggest(key, keys)}")
        if given.setdefault(key, value) is not value:
            raise value.error(f"{key} is given twice")
    given.setdefault(":parameters", Form(section.line))
    if constraints := given.pop(":constraints", None):
        if section.head == ":htn":
            given[":constraints"] = Form(constraints.line, [constraints])
        else:
            both = ["and", given.get(":precondition", Form(constraints.line)), constraints]
            given[":precondition"] = Form(constraints.line, both)
    pairs = (item for key in keys if key in given for item in (key, given[key]))
    return Form(section.line, [*section[:start], *pairs])


def _write(form: Form, pieces: list[str], lines: list[int]) -> None:
    if form.line != lines[-1]:
        pieces.append("\n")
        lines.append(form.line)
    pieces.append("(")
    for item in form:
        if isinstance(item, Form):
            _write(item, pieces, lines)
        else:
            pieces.append(item)
    pieces.append(")")
