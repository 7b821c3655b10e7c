"""The shape of a domain file. Strings hold expressions, which `expressions` reads."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jaxrts.htn.mistakes import MAX_MISTAKES, Mistake, Mistakes, Where, choices


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


class Limits(_Section):
    """What one decomposition may take. One that takes more is reported, never cut short."""

    steps: int = Field(default=5, ge=1, le=1024)  # operators in the plan
    expansions: int = Field(default=16, ge=1, le=4096)  # tasks and operators visited
    choices: int = Field(default=4, ge=1, le=256)  # tasks met with more than one applicable method


class Operator(_Section):
    parameters: dict[str, str] = {}
    action: str
    when: list[str] = []
    effects: list[str] = []
    cost: float | str = 1.0


class Method(_Section):
    when: list[str] = []
    do: list[str]
    cost: float | str = 0.0


class Advice(_Section):
    when: list[str] = []
    weight: float


class Task(_Section):
    parameters: dict[str, str] = {}
    sentences: list[str] = []
    advice: list[Advice] = []
    method: dict[str, Method] = {}


class DomainFile(_Section):
    format: Literal[1] = 1
    limits: Limits = Limits()
    types: dict[str, list[str]] = {}
    tables: dict[str, dict[str, float | str]] = {}
    facts: dict[str, float] = {}  # the domain's own, with their starting values
    operator: dict[str, Operator] = Field(min_length=1)
    task: dict[str, Task] = Field(min_length=1)


_HINTS = {
    "missing": "this is missing; add it",
    "too_short": "this is empty; add an entry",
    "list_type": "this must be a list; put it in [brackets]",
    "string_type": 'this must be text; put it in "quotes"',
    "model_type": "this must be a table; write it as { name = value }",
    "dict_type": "this must be a table; write it as { name = value }",
    "literal_error": "this version of jaxrts reads only format 1",
}


def read(data: dict[str, Any]) -> DomainFile:
    try:
        return DomainFile.model_validate(data)
    except ValidationError as error:
        found: dict[Where, Mistake] = {}
        for entry in error.errors()[:MAX_MISTAKES]:
            where, kind = entry["loc"], entry["type"]
            if kind == "extra_forbidden":
                cause = f"unknown name {where[-1]!r}{choices(str(where[-1]), _fields(where))}"
            elif where[-1] in ("float", "str"):  # one branch of `float | str`
                where, cause = where[:-1], "this must be a finite number, or text in quotes"
            else:
                cause = _HINTS.get(kind, entry["msg"].replace("Input", "this"))
            found[where] = Mistake(where, cause)
        raise Mistakes(list(found.values())) from None


def _fields(where: Where) -> list[str]:
    """The names that can stand where an unknown one does."""
    sections: dict[Any, type[_Section]] = {"limits": Limits, "operator": Operator, "task": Task}
    sections |= {"method": Method, "advice": Advice}
    section = DomainFile if len(where) == 1 else sections[where[2 if len(where) > 3 else 0]]
    return list(section.model_fields)
