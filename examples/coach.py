"""Coaches a game through the requests that its page makes, and times the typed instructions."""

import statistics
import time

import jaxrts
from jaxrts.train.live import LiveGame
from jaxrts.view.server import make_app

game = jaxrts.make("standard", split="eval")
live = LiveGame(game, jaxrts.load_planner("htn", game), jaxrts.load_agent("bot:strong", game))
client = make_app(live).test_client()

times = []
while (recording := live.recording()).outcome is None:
    for text in "kill their cavalry", "scout", "mine":
        wall, cpu = time.perf_counter(), time.process_time()
        client.post("/ask", json={"tick": recording.ticks, "text": text})
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    client.post("/play", json={"tick": recording.ticks, "task": None})  # the planner's choice

print(f"{len(times)} instructions; the game ended at tick {recording.ticks:,}")
for clock, seconds in zip(("wall", "CPU"), zip(*times, strict=True), strict=True):
    print(
        f"{clock}: median {1e3 * statistics.median(seconds):.0f} ms, most {1e3 * max(seconds):.0f}"
    )
