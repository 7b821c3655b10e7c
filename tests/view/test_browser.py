"""The pages, in headless Chromium. A console error or a foreign request fails any test."""

import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from jaxrts.train.recorder import save_recording
from jaxrts.view.server import listen, make_server

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --no-first-run"
    " --disable-quic"
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium or google-chrome on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET.split())


@pytest.fixture
def visit(browser):
    page, errors, requests, homes = browser.new_page(), [], [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def visit(url):
        homes.append(url)
        page.goto(url)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        return page

    yield visit
    assert page.locator("#injected").count() == 0
    page.close()
    assert errors == []
    assert [url for url in requests if not url.startswith((*homes, "blob:", "data:"))] == []


@pytest.fixture
def replay(visit, recording, tmp_path):
    save_recording(recording, tmp_path / "a game.html")
    return visit((tmp_path / "a game.html").as_uri())


def counts(page):
    return [page.locator(f'.entity[data-side="{side}"]').count() for side in (0, 1)]


def test_scrubbing_and_switching_the_fog(replay, recording):
    replay.fill("#scrub", "1500")
    blue, red = recording.frames[recording.index(1500)].sights
    assert len(blue.enemies) < len(red.units)
    assert counts(replay) == [len(blue.units), len(red.units)]
    assert replay.locator(".money").all_inner_texts() == [f"money {s.money:,}" for s in (blue, red)]
    assert replay.locator("#curves h3").all_inner_texts() == ["Economy", "Army", "Predicted value"]

    replay.get_by_role("button", name="blue").first.click()
    assert counts(replay) == [len(blue.units), len(blue.enemies)]
    assert replay.locator(".mine").count() == len(blue.mines)
    assert replay.locator(".money").last.inner_text() == "money ?"
    replay.keyboard.press("f")
    assert counts(replay) == [len(red.enemies), len(red.units)]
    assert replay.locator(".candidate").count() == 0


def test_playing_and_the_keys(replay, recording):
    clock = replay.locator("#clock")
    for key, tick in ("ArrowRight", 50), ("Shift+ArrowRight", 500), ("ArrowLeft", 450), ("Home", 0):
        replay.keyboard.press(key)
        assert clock.inner_text().startswith(f"tick {tick} of")
    replay.keyboard.press("+")
    assert replay.input_value("#speed") == "2"
    replay.fill("#scrub", str(recording.ticks - 100))
    replay.keyboard.press(" ")
    expect(replay.locator("#verdict")).to_have_text(recording.verdict, ignore_case=True)
    expect(replay.locator("#play")).to_have_text("Play")


def test_each_candidate_shows_its_tree_and_its_steps_with_names_as_text(replay, recording):
    moment = recording.moments[0]
    assert replay.locator(".player b").all_inner_texts() == list(recording.names)
    assert any("<img" in candidate.instruction for candidate in moment.candidates)
    for card, candidate in zip(replay.locator(".candidate").all(), moment.candidates, strict=True):
        card.click()
        text = card.text_content()
        assert candidate.instruction in text and f"{abs(candidate.q):.2f}" in text
        assert all(node.method in text for _, node in candidate.tree.walk() if node.method)
        assert ("chosen" in text) == (candidate.task == moment.chosen)
        marked = [str(step.number) for step in candidate.steps if step.at]
        assert marked and replay.locator(".mark text").all_text_contents() == marked


@pytest.fixture
def served(start):
    live = start()
    with listen() as listener:
        server = make_server(live, listener)
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    yield live, f"http://{server.host}:{server.port}/"
    server.shutdown()
    thread.join()


def test_a_few_moves_of_a_live_game(served, visit, tmp_path):
    live, url = served
    page = visit(url)
    page.select_option("#speed", "8")

    def reach(tick):
        expect(page.locator("#moment")).to_have_text(f"Plan at tick {tick:,}")
        expect(page.locator("#accept")).to_be_enabled()
        return live.recording().moments[-2]

    page.click("#accept")
    moment = reach(500)
    assert moment.chosen == moment.preferred

    page.locator(".candidate").last.click()
    page.keyboard.press("Enter")
    moment = reach(1000)
    assert moment.chosen == moment.candidates[-1].task != moment.preferred

    page.fill("#instruction", "<b id=injected>do nothin")
    page.keyboard.press("Enter")
    page.locator("#reply").get_by_role("button", name="do nothing").click()
    expect(page.locator("#accept")).to_contain_text("do nothing")
    assert live.recording().ticks == 1000
    page.click("#accept")
    assert reach(1500).chosen == "wait"

    page.click("#save")
    expect(page.locator("#reply")).to_contain_text("3 of its 3 periods")
    assert np.load(tmp_path / "lessons.npz")["tasks"][2].tolist() == [0, 0, 0, 0, 1]

    page.select_option("#speed", "1")
    page.click("#hand")
    expect(page.locator("#clock")).not_to_have_text("tick 1,500 of 1,500")
    expect(page.locator("#moment")).not_to_have_text("Plan at tick 1,500")
    page.get_by_role("button", name="Take control").click()
    expect(page.locator("#accept")).to_be_enabled()
    handed = live.recording().moments[3:-1]
    assert handed and all(moment.chosen == moment.preferred for moment in handed)
    assert counts(visit(url))[0] == len(live.recording().frames[-1].sights[0].units)
