"""HDDL files as unified-planning's model."""

import contextlib
import graphlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unified_planning.environment import get_environment
from unified_planning.io import PDDLReader
from unified_planning.model.htn import HierarchicalProblem, Subtask

from jaxrts.errors import InputError
from jaxrts.files import read_text
from jaxrts.htn.grounding import place
from jaxrts.htn.hddl.names import Declarations
from jaxrts.htn.hddl.syntax import Form, Tidied, tidy


def load_problem(domain: str | Path, problem: str | Path) -> HierarchicalProblem:
    return parse_problem(read_text(domain), read_text(problem), (str(domain), str(problem)))


def parse_problem(
    domain: str, problem: str, sources: tuple[str, str] = ("domain", "problem")
) -> HierarchicalProblem:
    """The texts of a domain and a problem. Names come out in lower case."""
    declarations = Declarations()
    with place(sources[0]):
        declarations.check(first := tidy(domain, "domain"))
    with place(sources[1]):
        declarations.check(second := tidy(problem, "problem"))
    try:
        with place(sources[1]), _reading(second):
            model = PDDLReader().parse_problem_string(first.text, second.text)
    except InputError:
        with place(sources[0]), _reading(first):  # the reader does not say which file is at fault
            PDDLReader().parse_problem_string(first.text)
        raise
    with place(sources[1]):
        _set_atoms(model, second.atoms)
    return model


def in_order(network: Any) -> list[Subtask]:
    """The subtasks of a method or of the first network. Its own `total_order` takes cubic time."""
    subtasks = {subtask.identifier: subtask for subtask in network.subtasks}
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter({n: () for n in subtasks})
    for constraint in network.temporal_constraints():
        earlier, later = (end.timing().timepoint.container for end in constraint.args)
        sorter.add(later, earlier)
    try:
        sorter.prepare()
    except graphlib.CycleError:
        raise InputError("its ordering has a cycle") from None
    order = []
    while ready := sorter.get_ready():
        if len(ready) > 1:
            pair = " and ".join(subtasks[name].task.name for name in ready[:2])
            raise InputError(f"partial order is not supported, and nothing orders {pair}")
        order.append(subtasks[ready[0]])
        sorter.done(*ready)
    return order


@contextlib.contextmanager
def _reading(file: Tidied) -> Iterator[None]:
    """Lets a type and an object share a name, and turns the reader's failures into ours."""

    def line(match: re.Match[str]) -> str:
        return f"line {file.lines[min(int(match[1]), len(file.lines)) - 1]}"

    environment = get_environment()
    strict, environment.error_used_name = environment.error_used_name, False
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RecursionError as error:  # `tidy` has bounded every other depth
        raise InputError("the types form a cycle") from error
    except Exception as error:  # it raises many kinds for a bad file, assertions among them
        cause = f"unknown name {error}" if isinstance(error, KeyError) else str(error)
        cause = re.sub(r"<\S+ object at \w+>| Different elements .*", "", cause)
        cause = re.sub(r" to line: ?\d+, col:? ?\d+| +\(at char \d+\)", "", cause)
        cause = " ".join(re.sub(r"line: ?(\d+), col:? ?\d+", line, cause).split())
        cause = cause if len(cause) < 300 else f"{cause[:200]} ... {cause[-60:]}"
        raise InputError(cause or "an ill-typed expression or a repeated subtask label") from error
    finally:
        environment.error_used_name = strict


def _set_atoms(model: HierarchicalProblem, atoms: list[Form]) -> None:
    predicates = {fluent.name: fluent for fluent in model.fluents}
    objects = {item.name: item for item in model.all_objects}
    for atom in atoms:
        head, *names = atom
        for name, parameter in zip(names, predicates[head].signature, strict=True):
            if not objects[name].type.is_subtype(parameter.type):
                raise atom.error(f"{head} takes a {parameter.type.name}, and {name} is not one")
        model.set_initial_value(predicates[head](*(objects[name] for name in names)), True)
