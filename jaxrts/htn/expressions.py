"""Reads a domain's conditions, effects and costs as linear forms over the facts.

Python's parser finds the structure. Nothing is ever evaluated by Python.
"""

import ast
import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from jaxrts.errors import InputError
from jaxrts.files import suggest

MAX_LENGTH = 300
BELOW, EQUAL, ABOVE = 1, 2, 4
_SIGNS = {
    ast.Lt: BELOW,
    ast.LtE: BELOW | EQUAL,
    ast.Eq: EQUAL,
    ast.NotEq: BELOW | ABOVE,
    ast.GtE: ABOVE | EQUAL,
    ast.Gt: ABOVE,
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
        return self._linear(_expression(text)) if isinstance(text, str) else Linear(text)

    def condition(self, text: str) -> Condition:
        match _expression(text):
            case ast.Compare(left, [relation], [right]) if type(relation) in _SIGNS:
                difference = self._linear(left).plus(self._linear(right).times(-1))
                return Condition(difference, _SIGNS[type(relation)])
        raise InputError("a condition is one comparison, such as 'money >= 100'")

    def effect(self, text: str) -> Effect:
        parts = re.fullmatch(r"([^=]*?)([+-]?)=([^=]*)", text)
        if not parts:
            raise InputError("an effect sets one fact with =, += or -=")
        fact, sign, value = parts.groups()
        total = f"{fact} {sign} ({value})" if sign else value
        return Effect(self._fact(_expression(fact)), self.number(total))

    def _symbol(self, node: ast.expr) -> float | str:
        match node:
            case ast.Name(name):
                return self.bound.get(name, name)
            case ast.Call(ast.Name(head), nodes, []):
                arguments = [str(self._symbol(argument)) for argument in nodes]
                if head not in self.tables:
                    return ground_name(head, arguments)
                key = ", ".join(arguments)
                if key not in self.tables[head]:
                    raise InputError(f"table {head!r} has no entry {key!r}")
                return self.tables[head][key]
        raise InputError(f"expected a name, not {ast.unparse(node)!r}")

    def _fact(self, node: ast.expr) -> int:
        name = str(self._symbol(node))
        if name not in self.facts:
            raise InputError(f"unknown fact {name!r}{suggest(name, self.facts)}")
        return self.facts[name]

    def _linear(self, node: ast.expr) -> Linear:
        match node:
            case ast.Constant(int() | float() as value):
                return Linear(float(value))
            case ast.UnaryOp(ast.USub(), operand):
                return self._linear(operand).times(-1)
            case ast.BinOp(left, operator, right):
                return _combine(self._linear(left), operator, self._linear(right))
        symbol = self._symbol(node)
        return (
            Linear(0.0, ((self._fact(node), 1.0),)) if isinstance(symbol, str) else Linear(symbol)
        )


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
    raise InputError("facts can be added, subtracted, and multiplied or divided by a number")


@functools.lru_cache(maxsize=4096)
def _expression(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has at most {MAX_LENGTH} characters")
    try:
        return ast.parse(text.strip().lower(), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {text!r}") from error
