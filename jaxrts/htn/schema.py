"""The shape of a domain file. Strings hold expressions, which `expressions` reads."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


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
    method: dict[str, Method] = Field(min_length=1)


class DomainFile(_Section):
    format: Literal[1] = 1
    limits: Limits = Limits()
    types: dict[str, list[str]] = {}
    tables: dict[str, dict[str, float | str]] = {}
    facts: dict[str, float] = {}  # the domain's own, with their starting values
    operator: dict[str, Operator] = Field(min_length=1)
    task: dict[str, Task] = Field(min_length=1)
