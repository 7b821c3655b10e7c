"""Reads a domain's conditions, effects and costs as linear forms over the facts.

Python's parser finds the structure. Nothing is ever evaluated by Python.
"""

import ast
import functools
import keyword
import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from jaxrts.errors import InputError
from jaxrts.htn.mistakes import choices, unknown

MAX_LENGTH, MAX_NUMBER = 300, 1e30
BELOW, EQUAL, ABOVE = 1, 2, 4
_SIGNS = {
    ast.Lt: BELOW,
    ast.LtE: BELOW | EQUAL,
    ast.Eq: EQUAL,
    ast.NotEq: BELOW | ABOVE,
    ast.GtE: ABOVE | EQUAL,
    ast.Gt: ABOVE,
}
_KEYWORD = re.compile(rf"\b({'|'.join(keyword.kwlist)})\b")
_HINTS = {
    r"\band\b|&": "list the conditions one by one, and all must hold",
    r"\bor\b|\|": "write a method for each case",
    r"\bnot\b": "compare with 0, as in 'scouting == 0'",
    r"(?<![<>=!])=(?!=)": "compare with ==, <= or >=",
    r"": "check its brackets and operators",
}


class Linear(NamedTuple):
    """constant + the sum of weight x fact."""

    constant: float
    terms: tuple[tuple[int, float], ...] = ()  # (fact, weight)

    def plus(self, other: "Linear") -> "Linear":
        weights = dict(self.terms)
        for fact, weight in other.terms:
            weights[fact] = weights.get(fact, 0.0) + weight
        return Linear(self.constant + other.constant, tuple(weights.items()))

    def times(self, factor: float) -> "Linear":
        return Linear(self.constant * factor, tuple((f, w * factor) for f, w in self.terms))

    def after(self, values: Mapping[int, "Linear"]) -> "Linear":
        """This form with some facts replaced by forms."""
        total = Linear(self.constant, tuple(term for term in self.terms if term[0] not in values))
        for fact, weight in self.terms:
            if fact in values:
                total = total.plus(values[fact].times(weight))
        return total


class Condition(NamedTuple):
    """Holds when the sign of `form` is one of `signs`, a mask of BELOW, EQUAL and ABOVE."""

    form: Linear
    signs: int


class Effect(NamedTuple):
    fact: int
    value: Linear


def ground_name(head: str, arguments: list[str] | tuple[str, ...]) -> str:
    return f"{head}({', '.join(arguments)})" if arguments else head


class Scope(NamedTuple):
    """What names mean inside one grounded task or operator."""

    facts: Mapping[str, int]
    tables: Mapping[str, Mapping[str, float | str]]
    bound: Mapping[str, str]

    def name(self, text: str) -> str:
        """A task or an action, with parameters filled in and tables looked up."""
        return str(self._symbol(_expression(text)))

    def number(self, text: float | str) -> Linear:
        return _bounded(self._linear(_expression(text)) if isinstance(text, str) else Linear(text))

    def condition(self, text: str) -> Condition:
        match _expression(text):
            case ast.Compare(left, [relation], [right]) if type(relation) in _SIGNS:
                difference = self._linear(left).plus(self._linear(right).times(-1))
                return Condition(_bounded(difference), _SIGNS[type(relation)])
        raise InputError(f"{text!r} is not one comparison; write it like 'money >= 100'")

    def effect(self, text: str) -> Effect:
        if text.count("=") != 1 or re.search("[<>!*/]=", text):
            raise InputError(f"{text!r} does not set one fact; use =, += or -=")
        left, right = text.split("=")
        sign = {"+": 1, "-": -1}.get(left[-1:])
        fact, value = self._fact(_expression(left[:-1] if sign else left)), self.number(right)
        return Effect(fact, Linear(0.0, ((fact, 1.0),)).plus(value.times(sign)) if sign else value)

    def _symbol(self, node: ast.expr, inner: bool = False) -> float | str:
        match node:
            case ast.Name(name):
                return self.bound.get(name.lower(), name.lower())
            case ast.Call(ast.Name(name), nodes, []):
                head, arguments = name.lower(), [str(self._symbol(n, True)) for n in nodes]
                if head in self.tables:
                    return self._entry(head, arguments)
                if inner:
                    raise InputError(f"unknown table {head!r}{choices(head, self.tables)}")
                return ground_name(head, arguments)
        raise InputError(
            f"expected a name, not {ast.unparse(node)!r}; use letters, digits and underscores"
        )

    def _entry(self, head: str, arguments: list[str]) -> float | str:
        table, key = self.tables[head], ", ".join(arguments)
        if key in table:
            return table[key]
        if table and all(len(other.split(",")) != len(arguments) for other in table):
            raise unknown("table", f"{head}({key})", [f"{head}({other})" for other in table])
        raise InputError(f"table {head!r} has no entry {key!r}; add one to tables.{head}")

    def _fact(self, node: ast.expr) -> int:
        name = str(self._symbol(node))
        if name not in self.facts:
            entries = (f"{head}({key})" for head, table in self.tables.items() for key in table)
            raise unknown("fact", name, [*self.facts, *entries])
        return self.facts[name]

    def _linear(self, node: ast.expr) -> Linear:
        match node:
            case ast.Constant(int() | float() as value):
                return _bounded(Linear(float(min(value, MAX_NUMBER))))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._linear(operand).times(-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, operator, right):
                return _combine(self._linear(left), operator, self._linear(right))
        symbol = self._symbol(node)
        return (
            Linear(0.0, ((self._fact(node), 1.0),)) if isinstance(symbol, str) else Linear(symbol)
        )


def _bounded(form: Linear) -> Linear:
    if not all(abs(x) < MAX_NUMBER for x in (form.constant, *(w for _, w in form.terms))):
        raise InputError(f"a number is too large; keep it below {MAX_NUMBER:g}")
    return form


def _combine(a: Linear, operator: ast.operator, b: Linear) -> Linear:
    match operator:
        case ast.Add():
            return a.plus(b)
        case ast.Sub():
            return a.plus(b.times(-1))
        case ast.Mult() if not (a.terms and b.terms):
            return a.times(b.constant) if a.terms else b.times(a.constant)
        case ast.Div() if not b.terms and b.constant != 0:
            return a.times(1 / b.constant)
    raise InputError(
        "this is not linear; facts can be added, subtracted, and multiplied or divided by a number"
    )


@functools.lru_cache(maxsize=4096)
def _expression(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has at most {MAX_LENGTH} characters; shorten it")
    if "#" in text:
        raise InputError(f"cannot read {text!r}; put the comment outside the quotes")
    # In capitals, Python's keywords are plain names, as the action "continue" needs to be.
    source = _KEYWORD.sub(lambda word: word[0].upper(), " ".join(text.lower().split()))
    try:
        with warnings.catch_warnings(action="error"):
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, MemoryError) as error:
        hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, text))
        raise InputError(f"cannot read {text!r}; {hint}") from error
