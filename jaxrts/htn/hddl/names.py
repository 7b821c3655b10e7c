"""Finds unknown names and wrong numbers of arguments, for which unified-planning gives no line."""

from collections.abc import Collection
from typing import Any

from jaxrts.files import suggest
from jaxrts.htn.hddl.syntax import Form, Tidied

_BINARY = "imply", "when", "=", "<", ">", "<=", ">=", "increase", "decrease", "assign"
_ARITY = {"not": 1} | dict.fromkeys(_BINARY, 2)
_OPERATORS = {*_ARITY, "and", "or", "+", "-", "*", "/", "scale-up", "scale-down"}


class Declarations:
    """Give it the domain, and then the problem. What it cannot make out is left to the reader."""

    def __init__(self) -> None:
        self.types = {"object"}
        self.objects: set[str] = set()
        self.predicates: dict[str, int] = {}  # the number of arguments of each
        self.functions: dict[str, int] = {}
        self.compound: dict[str, int] = {}
        self.tasks: dict[str, int] = {}  # actions included

    def check(self, file: Tidied) -> None:
        for section in file.sections:
            self._declare(section)
        for section in file.sections:
            if section.head in (":init", ":goal"):
                for item in section[1:]:
                    self._formula(item, set())
            elif section.head in (":method", ":action", ":htn"):
                self._body(section)
        for atom in file.atoms:
            self._call(atom, "predicate", self.predicates, set())

    def _declare(self, section: Form) -> None:
        if section.head == ":types":
            self.types.update(word for word in section[1:] if isinstance(word, str))
        elif section.head in (":constants", ":objects"):
            self.objects.update(self._typed(section, 1))
        elif section.head in (":predicates", ":functions"):
            known = self.predicates if section.head == ":predicates" else self.functions
            known.update((f.head, len(self._typed(f, 1))) for f in section if isinstance(f, Form))
        elif section.head in (":task", ":action"):
            name = section[1]
            if name in self.tasks:
                raise section.error(f"two tasks or actions are named {name!r}")
            self.tasks[name] = len(self._typed(section[3], 0))
            if section.head == ":task":
                self.compound[name] = self.tasks[name]

    def _typed(self, form: Form, start: int) -> set[str]:
        """The names in a list such as `?from ?to - town ?p - parcel`."""
        names: set[str] = set()
        words = iter(form[start:])
        for word in words:
            if word == "-":
                _known(form, "type", next(words, ""), self.types)
            elif not isinstance(word, str):
                raise word.error("expected a name, and found '('")
            elif word in names:
                raise form.error(f"{word} is declared twice")
            else:
                names.add(word)
        return names

    def _body(self, section: Form) -> None:
        start = section.index(":parameters")
        keys = dict(zip(section[start::2], section[start + 1 :: 2], strict=True))
        bound = self._typed(keys[":parameters"], 0)
        for key, value in keys.items():
            if key in (":precondition", ":effect"):
                self._formula(value, bound)
            elif key in (":ordered-subtasks", ":subtasks"):
                self._subtasks(value, bound)
            elif key == ":task":
                self._call(value, "compound task", self.compound, bound)
                if not bound.issuperset(value[1:]):
                    raise value.error("constants in a method's :task are not supported; use =")

    def _subtasks(self, form: Any, bound: set[str]) -> None:
        match form:
            case ["and", *items]:
                for item in items:
                    self._subtasks(item, bound)
            case [str(label), Form() as task] if label not in self.tasks:
                self._call(task, "task", self.tasks, bound)
            case [_, *_]:
                self._call(form, "task", self.tasks, bound)

    def _formula(self, form: Any, bound: set[str]) -> None:
        match form:
            case ["forall" | "exists", Form() as variables, body]:
                self._formula(body, bound | self._typed(variables, 0))
            case ["at", str(), Form()]:
                raise form.error("timed literals are not supported")
            case [str(head), *arguments] if head in _OPERATORS:
                _count(form, _ARITY.get(head, len(arguments)))
                for argument in arguments:
                    self._formula(argument, bound)
            case [str(head), *_] if head in self.functions:
                self._call(form, "function", self.functions, bound)
            case [_, *_]:
                self._call(form, "predicate", self.predicates, bound)

    def _call(self, form: Form, kind: str, known: dict[str, int], bound: set[str]) -> None:
        _known(form, kind, form.head, known)
        _count(form, known[form.head])
        for term in form[1:]:
            if term[:1] == "?":
                _known(form, "variable", term, bound)
            else:
                _known(form, "object", term, self.objects)


def _count(form: Form, wanted: int) -> None:
    if (given := len(form) - 1) != wanted:
        raise form.error(f"{form.head} takes {wanted} argument{'s' * (wanted != 1)}, not {given}")


def _known(form: Form, kind: str, name: Any, known: Collection[str]) -> None:
    if not isinstance(name, str):
        raise name.error("expected a name, and found '('")
    if name not in known:
        raise form.error(f"unknown {kind} {name!r}{suggest(name, known)}")
