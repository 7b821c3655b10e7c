"""Each kind of case, replayed. A row holds our result, and the original's under `original`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxrts.arrays import NONE
from jaxrts.game import Game
from jaxrts.game.bots import LEVELS
from jaxrts.game.rules import EMPTY, KINDS
from jaxrts.game.state import ATTACK, BUILD, GATHER, MOVE, TRAIN
from jaxrts.train import agents, arena
from jaxrts.train.experiments.fidelity import reference
from jaxrts.train.experiments.fidelity.reference import INCOME_TICK
from jaxrts.train.experiments.fidelity.stage import Actor, Scene, Until, play_scenes

Row = dict[str, Any]
DUEL_TICKS, FIGHT_TICKS = 3000, 6000
PLENTY = 1000  # money enough for any one order


def damage(matrix: dict[str, dict[str, int]], step_ticks: int) -> list[Row]:
    """The hit points lost to one shot from two cells away."""
    pairs = [(a, b) for a, row in matrix.items() for b in row]
    scenes = [
        Scene([Actor(a, (15, 16), ATTACK)], [Actor(b, (17, 16))], Until.LIMIT, 100, one_shot=True)
        for a, b in pairs
    ]
    ending = play_scenes(scenes, step_ticks)
    return [
        {"id": f"damage/{a}-{b}", "damage": lost, "original": {"damage": matrix[a][b]}}
        for (a, b), lost in zip(pairs, (ending.starting_hp - ending.hp)[:, 1].tolist(), strict=True)
    ]


def duels(cases: Sequence[reference.Duel], step_ticks: int) -> list[Row]:
    def scene(duel: reference.Duel) -> Scene:
        a, b = Actor(duel.a, duel.a_pos, ATTACK), Actor(duel.b, duel.b_pos, ATTACK)
        return Scene([a], [b], Until.WIPED_OUT, DUEL_TICKS, duel.full_sight)

    ending = play_scenes([scene(duel) for duel in cases], step_ticks)
    return [
        {
            "id": duel.id,
            "winner": ("both_dead", "a", "b", "stalemate")[(hp[0] > 0) + 2 * (hp[1] > 0)],
            "hp_left": hp,
            "original": {"winner": duel.winner, "hp_left": list(duel.hp_left)},
        }
        for duel, hp in zip(cases, ending.hp.tolist(), strict=True)
    ]


def fights(cases: Sequence[reference.Fight], step_ticks: int) -> list[Row]:
    """Means over each fight's placements. `original` is None for a bare set-up."""

    def scene(fight: reference.Fight, where: reference.Placement) -> Scene:
        a, b = list(map(Actor, fight.a, where.a)), list(map(Actor, fight.b, where.b))
        return Scene(a, b, Until.WIPED_OUT, FIGHT_TICKS, seeks=True)

    def original(fight: reference.Fight) -> Row | None:
        result = (fight.results or {}).get(reference.POLICY)
        if result is None:
            return None
        rates = [result.a_win_rate, result.b_win_rate]
        return {"win_rate": rates, "hp_share": list(result.mean_hp_share)}

    ending = play_scenes([scene(f, where) for f in cases for where in f.placements], step_ticks)
    starts = np.cumsum([len(fight.placements) for fight in cases])[:-1]
    return [
        {
            "id": fight.id,
            "win_rate": ((share > 0) & (share[:, ::-1] == 0)).mean(0).tolist(),
            "hp_share": share.mean(0).tolist(),
            "original": original(fight),
        }
        for fight, share in zip(
            cases, np.split(ending.hp / ending.starting_hp, starts), strict=True
        )
    ]


def incomes(cases: Sequence[reference.Gather], step_ticks: int) -> list[Row]:
    """What is banked by INCOME_TICK."""

    def scene(case: reference.Gather) -> Scene:
        crew = [Actor("peasant", at, GATHER) for at in case.peasant_pos]
        side = [Actor("town_hall", case.town_hall), *crew]
        return Scene(side, [], Until.LIMIT, INCOME_TICK, mine=case.mine)

    ending = play_scenes([scene(case) for case in cases], step_ticks)
    return [
        {"id": c.id, "income": money, "original": {"income": c.gathered_by_tick[INCOME_TICK]}}
        for c, money in zip(cases, ending.money.tolist(), strict=True)
    ]


def times(cases: Sequence[reference.Timed], step_ticks: int) -> list[Row]:
    """The first decision at which a player sees the job done, or None."""
    ticks = play_scenes([_timed_scene(case) for case in cases], step_ticks).ticks.tolist()
    return [
        {"id": case.id, "ticks": None if ours == NONE else ours, "original": {"ticks": case.ticks}}
        for case, ours in zip(cases, ticks, strict=True)
    ]


def _timed_scene(case: reference.Timed) -> Scene:
    product, limit = KINDS.index(case.type), reference.MAX_TICKS
    match case:
        case reference.Raze():
            attackers = [Actor(case.type, at, ATTACK) for at in case.attacker_pos]
            return Scene(attackers, [Actor("town_hall", case.town_hall)], Until.WIPED_OUT, limit)
        case reference.Build():
            actor = Actor("peasant", case.peasant_pos, BUILD, product, case.site)
        case reference.Train():
            actor = Actor(case.producer, case.producer_pos, TRAIN, product)
        case reference.Walk():
            actor = Actor(case.type, case.start, MOVE, goal=case.goal)
    return Scene([actor], [], Until.ORDER_DONE, limit, money=PLENTY)


def pairing(game: Game, case: reference.Pairing, games: int, seed: int) -> Row:
    """Whole games between two bots, from both seats."""

    def player(bot: reference.Bot) -> agents.Agent:
        return agents.bot(game, LEVELS.index(bot.bot), KINDS.index(bot.army) if bot.army else EMPTY)

    def result(games: int, wins: int, losses: int, draws: int, ticks: float) -> Row:
        rates = {"win_rate": [wins / games, losses / games], "draw_rate": draws / games}
        return {"games": games, **rates, "mean_ticks": ticks}

    played = arena.match(game, player(case.a), player(case.b), games, seed)
    return {
        "id": case.id,
        "bots": [case.a.bot, case.b.bot],
        **result(games, played.wins, played.losses, played.draws, float(played.ticks.mean())),
        "original": result(case.games, case.a_wins, case.b_wins, case.draws, case.mean_ticks),
    }
