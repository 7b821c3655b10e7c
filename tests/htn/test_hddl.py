"""Reading and grounding HDDL. Nothing here compiles a search."""

import random
import re

import pytest
from hddl_toys import courier

from jaxrts.errors import InputError
from jaxrts.htn.hddl import compile_problem, load_problem, packing, parse_problem
from jaxrts.htn.schema import Limits

HERE, LOAD = ":precondition (van-at ?to)", "(increase (total-cost) 1)"
HTN = "(:htn :ordered-subtasks (send flour port))"


def pack(domain, problem):
    return compile_problem(parse_problem(domain, problem), Limits())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (":ordered-subtasks (and", ":subtasks (and", "method by-van: partial order is not"),
        (HTN, "(:htn :tasks (and (reach mill) (reach port)))", ":htn: partial order is not"),
        (HTN, "", "problem: there is no :htn section"),
        ("(aboard ?p) (i", "(when (van-at ?t) (aboard ?p)) (i", "load: conditional effects are"),
        (LOAD, "(increase (toll ?t ?t) 1)", "action load: numeric fluents are not"),
        (HERE, ":precondition (> (toll ?to ?to) 1)", "method stay: numeric conditions are not"),
        (LOAD, "(increase (total-cost) -1)", "action load: negative costs are not"),
        (LOAD, "(increase (total-cost) (* 2 (toll ?t ?t)))", "load: no cost is supported but"),
        (LOAD, "(increase (total-cost) 1e40)", "limit of 15 digits"),
        ("minimize", "maximize", "no metric is supported but"),
        ("(:action load", "(:durative-action load", "line 32: durative actions are not"),
        ("(:task send", "(:derived (a) (b)) (:task send", "line 9: derived predicates are not"),
        ("(aboard ?p - parcel)", "(aboard ?p - (either parcel town))", "'either' types are not"),
        ("(= (total-cost) 0)", "(at 5 (van-at port))", "timed literals are not"),
        ("(= (total-cost) 0)", "(oneof (van-at port))", "uncertain states and effects are not"),
        (":task (reach ?to)", ":task (reach mill)", "line 19: unknown object 'mill'"),
        ("(reach ?from)", "(raech ?from)", "16: unknown task 'raech'; did you mean 'reach'?"),
        ("(reach ?from)", "(reach ?form)", "unknown variable '?form'; did you mean '?from'?"),
        ("(reach ?from)", "(reach ?from ?to)", "domain: line 16: reach takes 1 argument, not 2"),
        (":task (reach ?to)", ":task (reach)", "line 19: reach takes 1 argument, not 0"),
        (HERE, ":precondition (vanat ?to)", "line 20: unknown predicate 'vanat'; did you mean"),
        (HERE, ":precondtion (van-at ?to)", "did you mean ':precondition'?"),
        ("flour - parcel", "flour - parcl", "problem: line 4: unknown type 'parcl'"),
        ("(van-at mill)", "(van-at flour)", "line 6: van-at takes a town, and flour is not one"),
        ("(send flour port)", "(send port flour)", "send takes a parcel, not a town"),
        ("?next ?to -", "?to ?to -", "line 23: ?to is declared twice"),
        ("(:action load", "(:action reach", "two tasks or actions are named 'reach'"),
        ("(:types town parcel)", "(:types town - parcel parcel - town)", "types form a cycle"),
        ("(:types town parcel)", "(:types town parcel", "line 2: this '(' is never closed"),
        (HERE, ":precondition " + "(and " * 50 + ")" * 50, "nested more than 40 deep"),
    ],
)
def test_what_is_wrong_or_unsupported_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        pack(*courier(old, new))


def test_a_constant_in_the_task_of_a_method_is_refused():
    domain, problem = courier(":task (reach ?to)", ":task (reach home)")
    with pytest.raises(InputError, match="line 19: constants in a method's :task are not"):
        pack(domain.replace("(:types", "(:constants home - town) (:types"), problem)


def test_swapped_files_are_named():
    with pytest.raises(InputError, match="this is a problem, and the domain was expected"):
        pack(*reversed(courier()))


@pytest.mark.parametrize(
    ("objects", "condition", "message"),
    [
        (100, "()", "action a: it has more than the limit of 1,000,000 bindings"),
        (30, "(forall (?a ?b ?c ?d) (p ?a ?b ?c ?d))", "more than the limit of 100,000 instances"),
        (30, "()", "more than the limit of 500,000 methods and actions"),
    ],
)
def test_a_problem_that_grounds_too_large_is_refused(objects, condition, message):
    four = "?w ?x ?y ?z"
    domain = f"""(define (domain d) (:predicates (p {four})) (:task t)
        (:method m :parameters ({four}) :task (t) :ordered-subtasks (a {four}))
        (:action a :parameters ({four}) :precondition {condition} :effect (p {four})))"""
    names = " ".join(f"o{number}" for number in range(objects))
    with pytest.raises(InputError, match=message):
        pack(domain, f"(define (problem p) (:domain d) (:objects {names}) (:htn :tasks (t)))")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("FACT_SIZES", (2,), "facts that change, over the limit of 2"),
        ("TASK_SIZES", (2,), "tasks in its tables, over the limit of 2"),
        ("MAX_TASKS_BY_FACTS", 2, "whose product is over the limit of 2"),
    ],
)
def test_tables_that_are_too_large_are_refused(monkeypatch, limit, value, message):
    monkeypatch.setattr(packing, limit, value)
    with pytest.raises(InputError, match=message):
        pack(*courier())


def test_pruning_keeps_only_what_a_plan_could_use():
    packed = pack(*courier("port - town", "port isle - town hay - parcel"))
    kept = {way.origin.row for ways in packed.tasks for way in ways if way.origin}
    assert ("mill", "ford") in kept and not {"isle", "hay"} & {name for row in kept for name in row}
    assert pack(*courier("(van-at mill)", "")) is None


def test_files_as_windows_saves_them_read_the_same(tmp_path):
    paths = tmp_path / "d.hddl", tmp_path / "p.hddl"
    for path, text in zip(paths, courier(), strict=True):
        path.write_bytes(text.upper().replace("\n", " \r\n\r\n").encode("utf-8-sig"))
    expected = pack(*courier())
    packed = compile_problem(load_problem(*paths), Limits())
    assert (packed.tasks, packed.initial) == (expected.tasks, expected.initial)


@pytest.mark.parametrize(
    "seeds", [range(100), pytest.param(range(100, 400), marks=pytest.mark.slow)]
)
def test_damaged_files_give_only_clean_errors(seeds):
    refused = 0
    for draw in map(random.Random, seeds):
        files = [re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text)) for text in courier()]
        words = draw.choice(files)
        names = [place for place, word in enumerate(words) if word not in "()"]
        other = words[draw.choice(names)]
        words[draw.choice(names)] = draw.choice(["", "()", other, other, f"({other})", "1", "é"])
        try:
            pack(*map(" ".join, files))
        except InputError as error:
            refused += 1
            assert not re.search("object at|has no attribute|out of range", str(error))
    assert refused > len(seeds) / 2
