import logging
import secrets
import sys
import threading
import webbrowser
from pathlib import Path

from jaxrts.cli import common
from jaxrts.search import PlannerConfig


def run(
    opponent: str = "bot:medium",
    /,
    coach: str = "htn",
    seed: int | None = None,
    out: Path = Path("demonstrations.npz"),
    port: int = 0,
    browser: bool = True,
    scenario: str = "standard",
    domain: Path | None = None,
    planner: PlannerConfig = PlannerConfig(),
    json: common.Json = False,
) -> None:
    """Coach a live game in the browser, until Ctrl-C. It is played on the training maps.

    Args:
        opponent: Any agent, named as for `jaxrts match`.
        coach: The planner that offers you its plans: htn, htn:RUN or mcts:RUN.
        seed: Picks the map and every draw. By default, a new one.
        out: The dataset that saving adds the game to, for `train --demonstrations`.
        port: On 127.0.0.1. By default, any that is free.
        browser: Open the page.
        scenario: A built-in name or a file.
        domain: An HTN domain file.
    """
    common.start_jax()
    import jaxrts
    from jaxrts.train.live import LiveGame
    from jaxrts.view.server import listen, make_server

    seed = secrets.randbelow(1_000_000) if seed is None else seed
    with listen(port) as listener, common.errors.status("compiling the planner"):
        game = jaxrts.make(scenario, split="train")  # what is saved must not teach the test maps
        adviser = jaxrts.load_planner(coach, game, planner, domain)
        other = jaxrts.load_agent(opponent, game, planner, domain)
        live = LiveGame(game, adviser, other, seed, names=("you", opponent), out=out)
        server = make_server(live, listener)
    url = f"http://{server.host}:{server.port}/"
    if json:
        common.print_json({"url": url, "seed": seed})
    else:
        print(f"The game of seed {seed} is at {url} until you press Ctrl-C.")
    sys.stdout.flush()
    if browser:  # one that runs in the terminal would not return
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    server.serve_forever()
