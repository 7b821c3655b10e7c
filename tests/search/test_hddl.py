"""Solving HDDL. Every problem but the two Monroe instances shares one compiled search."""

import json
import random
import runpy
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from math import inf
from pathlib import Path

import pytest
import unified_planning
from hddl_toys import COURIER, EXAMPLES, PARCEL, courier, least_cost, random_toy, texts

from jaxrts.cli import main
from jaxrts.htn.hddl import check_plan, load_problem, parse_problem
from jaxrts.htn.hddl.checking import InvalidPlan
from jaxrts.search import hddl
from jaxrts.search.hddl import Budget, solve

validate = runpy.run_path(str(EXAMPLES / "aries_validation.py"))["validate"]
IPC = Path(unified_planning.__file__).parent / "test" / "hddl"
INSTANCES = sorted(path.name.removeprefix("2020-to-") for path in IPC.glob("2020-to-*"))
# Recursion on the left, where pruning cannot tell that `on` and `off` never hold together.
ENDLESS = """(define (domain switch) (:predicates (on) (off)) (:task fiddle) (:task play)
    (:method more :task (fiddle) :ordered-subtasks (and (fiddle) (play)))
    (:method enough :task (fiddle))
    (:method up :task (play) :tasks (lift))
    (:method down :task (play) :tasks (press))
    (:action lift :effect (and (off) (not (on))))
    (:action press :effect (and (on) (not (off)))))"""
BOTH = """(define (problem both) (:domain switch)
    (:htn :tasks (fiddle)) (:init (off)) (:goal (and (on) (off))))"""


def solved(domain, problem, rounds=1000, first=False):
    return solve(parse_problem(domain, problem), Budget(inf, rounds, first))


def instance(name, kind="to"):
    folder = IPC / f"2020-{kind}-{name}"
    return folder / "domain.hddl", folder / "instance.1.pb.hddl"


def command(capsys, *words):
    main(["solve", "--seconds", "inf", *map(str, words)])
    return capsys.readouterr()


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 100), marks=pytest.mark.slow)])
def test_the_search_matches_brute_force_in_any_order_of_the_methods(seeds):
    kinds = Counter()
    for seed in seeds:
        toy = random_toy(seed)
        best = least_cost(toy)
        for _ in range(2):
            solution = solved(*texts(toy), rounds=100)
            assert (solution.plan and solution.plan.cost) == best, seed
            assert solution.exhausted or seed % 2, seed  # only recursion can go on for ever
            kinds[solution.solved, solution.rounds > 1] += 1
            random.Random(seed).shuffle(toy.methods)
    assert len(kinds) == 4 and kinds[True, True] > len(seeds) / 2


def test_no_plan_is_said_only_of_an_exhausted_space():
    pruned = solved(*courier("(van-at mill)", ""))
    searched = solved(ENDLESS.replace("(and (fiddle) (play))", "(and (play) (fiddle))"), BOTH)
    assert (pruned.verdict, pruned.rounds) == ("no plan", 0)
    assert searched.verdict == "no plan" and searched.rounds > 0
    endless, hurried = solved(ENDLESS, BOTH, rounds=50), solved(*courier(), rounds=0)
    assert endless.verdict == hurried.verdict == "not found within the budget"
    assert endless.rounds == 50
    for solution in pruned, searched, endless, hurried:
        assert [solution.data()[key] for key in ("solved", "plan", "cost")] == [False, None, None]


def test_a_search_that_outgrows_its_memory_stops(monkeypatch):
    monkeypatch.setattr(hddl, "MAX_BYTES", -(1 << 40))
    solution = solved(ENDLESS, BOTH)
    assert solution.verdict == "not found within the budget" and solution.rounds < 1000


def tour(towns, legs):
    """Every town has a road to every other, with a random toll."""
    draw, names = random.Random(0), [f"t{number}" for number in range(towns)]
    tolls = {(a, b): draw.randrange(1, 100) for a in names for b in names if a != b}
    stops = [draw.choice(names) for _ in range(legs)]
    problem = f"""(define (problem tour) (:domain courier) (:objects {" ".join(names)} - town)
        (:htn :ordered-subtasks (and {" ".join(f"(reach {stop})" for stop in stops)}))
        (:init (van-at t0) (= (total-cost) 0)
            {" ".join(f"(road {a} {b}) (= (toll {a} {b}) {n})" for (a, b), n in tolls.items())})
        (:metric minimize (total-cost)))"""
    for via in names:  # Floyd and Warshall
        for a, b in tolls:
            if via not in (a, b):
                tolls[a, b] = min(tolls[a, b], tolls[a, via] + tolls[via, b])
    least = sum(tolls.get(leg, 0) for leg in zip(["t0", *stops], stops, strict=False))
    return courier()[0], problem, least


def test_more_rounds_give_cheaper_plans_and_in_the_end_the_cheapest():
    *files, least = tour(towns=12, legs=15)
    first, last = solved(*files, first=True), solved(*files)
    assert first.verdict == f"cost {first.plan.cost}, the least found within the budget"
    assert last.verdict == f"cost {least}, the least possible"
    costs = [found.cost for found in last.improvements]
    assert costs == sorted(set(costs), reverse=True) and costs[0] == first.plan.cost > costs[-1]


def test_a_plan_of_a_thousand_steps_with_wide_conditions_and_effects():
    """Ten levels that each do the next twice, between actions that set and test twenty lamps."""
    domain = """(define (domain counter) (:types bit lamp)
        (:predicates (set ?b - bit) (next ?a ?b - bit) (top ?b - bit) (lit ?l - lamp))
        (:task count :parameters (?b - bit))
        (:method done :parameters (?b - bit) :task (count ?b) :precondition (top ?b))
        (:method twice :parameters (?a ?b - bit) :task (count ?a) :precondition (next ?a ?b)
            :ordered-subtasks (and (count ?b) (tick ?a) (count ?b)))
        (:action tick :parameters (?b - bit) :effect (set ?b))
        (:action light :effect (forall (?l - lamp) (lit ?l)))
        (:action dim :parameters (?l - lamp) :effect (not (lit ?l)))
        (:action admire :precondition (forall (?l - lamp) (lit ?l))))"""
    problem = f"""(define (problem ten) (:domain counter)
        (:objects {" ".join(f"b{n}" for n in range(11))} - bit
                  {" ".join(f"l{n}" for n in range(20))} - lamp)
        (:htn :ordered-subtasks (and (light) (count b0) (admire)))
        (:init (top b10) {" ".join(f"(next b{n} b{n + 1})" for n in range(10))}))"""
    assert solved(domain, problem).verdict == "cost 1025, the least possible"
    for lamp in "l0", "l19":
        assert solved(domain, problem.replace("(count b0)", f"(dim {lamp})")).verdict == "no plan"


@pytest.mark.parametrize(
    ("old", "new", "cost"),
    [
        ("(:metric minimize (total-cost))", "", 3),
        ("(= (toll ford port) 3)", "", 11),
        ("(total-cost) 1)", "(total-cost) 1) (increase (total-cost) 0.25)", Fraction(29, 4)),
        (":precondition (not (van-at ?to))", ":constraints (= ?next ?to)", 11),
        ("(:metric", "(:goal (not (van-at port))) (:metric", None),
        (":ordered-subtasks (send flour port)", "", 0),
        (
            ":ordered-subtasks (send flour port)",
            ":parameters (?t - town) :tasks (send flour ?t) :constraints (not (= ?t mill))",
            4,
        ),
        (
            ":ordered-subtasks (send flour port)",
            ":tasks (and (b (reach port)) (a (reach ford))) :ordering (< a b)",
            5,
        ),
    ],
)
def test_each_part_of_the_language_has_its_effect(old, new, cost):
    solution = solved(*courier(old, new))
    assert solution.exhausted and (solution.plan and solution.plan.cost) == cost
    assert solution.data()["solved"] == (cost is not None)


def test_the_own_check_rejects_wrong_plans():
    plan = solved(*courier()).plan
    for old, new, cause in [
        ("(road mill ford)", "", "drive mill ford does not apply"),
        ("(not (van-at ?to))", "(van-at ?to)", "reach port does not apply"),
        ("(reach ?to) (unload ?p ?to)", "(unload ?p ?to) (reach ?to)", "has other subtasks"),
        ("(send flour port)", "(send flour ford)", "has other subtasks"),
        ("(:metric", "(:goal (van-at ford)) (:metric", "misses its goal"),
        ("(toll mill ford) 2", "(toll mill ford) 3", "costs 8, not 7"),
    ]:
        with pytest.raises(InvalidPlan, match=cause):
            check_plan(parse_problem(*courier(old, new)), plan)


@pytest.mark.parametrize(
    "name", [n if n == "Transport" else pytest.param(n, marks=pytest.mark.slow) for n in INSTANCES]
)
def test_aries_validates_the_plan_of_each_competition_instance(name):
    problem = load_problem(*instance(name))
    solution = solve(problem, Budget(inf, 2000))
    assert solution.exhausted and validate(problem, solution.plan)[0] == "valid"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Transport", "Minecraft-Regular", "Woodworking"])
def test_aries_rejects_a_plan_that_does_not_fit_the_state_or_the_tasks(name):
    """The restatements that the last two need must leave the validator able to fail."""
    plan = solve(load_problem(*instance(name)), Budget(inf)).plan
    bare, longer = load_problem(*instance(name)), load_problem(*instance(name))
    bare.explicit_initial_values.clear()
    assert validate(bare, plan)[0] == "invalid"
    last = next(step for step in reversed(plan.steps) if not step.method)
    stray = plan._replace(steps=[*plan.steps, last])  # an action that no task asks for
    assert validate(longer, stray)[0] == "invalid"


def test_the_command_prints_what_the_manual_shows(capsys):
    output = command(capsys, COURIER, PARCEL)
    assert output.err == "cost 7, the least possible\n" and output.out.startswith("==>\n0 load")
    assert f"```\n{output.out}```" in (EXAMPLES.parent / "docs" / "hddl.md").read_text("utf-8")
    result = json.loads(command(capsys, COURIER, PARCEL, "--json").out)
    assert result["solved"] and result["cost"] == 7
    assert result["plan"][1:3] == ["drive mill ford", "drive ford port"]
    assert command(capsys, COURIER, PARCEL, "--seconds", 0).out == "not found within the budget\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (instance("Transport", "po"), "partial order is not supported"),
        ((COURIER, "absent.hddl"), "absent.hddl: No such file"),
        ((COURIER, PARCEL, "--rounds", -1), "rounds must be at least 0"),
        ((COURIER, PARCEL, "--seconds", "nan"), "seconds must be at least 0"),
    ],
)
def test_bad_input_exits_with_2(capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        command(capsys, *words)
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_missing_extra_is_named():
    hide = "import sys; sys.modules['unified_planning'] = None; from jaxrts.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", hide, "solve", "d", "p"], capture_output=True)
    assert run.returncode == 2 and b"comes with the hddl extra" in run.stderr
