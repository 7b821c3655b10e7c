"""The web server of a live game. It listens on loopback, and answers only its own page."""

import os
import socket
import threading
from typing import Any, Protocol

import flask
from werkzeug import serving
from werkzeug.exceptions import Forbidden, HTTPException

from jaxrts import files
from jaxrts.errors import InputError
from jaxrts.view.pages import page
from jaxrts.view.recording import Count, Data, Recording

HOST = "127.0.0.1"
MAX_REQUEST = 16_384  # bytes


class Coached(Protocol):
    """A game that waits for its coach. What cannot be done raises `InputError`."""

    def recording(self) -> Recording: ...

    def ask(self, text: str) -> str: ...

    def play(self, task: str | None) -> None: ...

    def save(self) -> str: ...


class _Ask(Data, frozen=True):
    tick: Count
    text: str


class _Play(Data, frozen=True):
    tick: Count
    task: str | None  # None leaves the choice to the planner


def make_app(game: Coached) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    # Another name for this address is how a foreign page would pass itself off as ours.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST)
    app.before_request(_refuse_other_origins)
    app.after_request(_protect)
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    lock = threading.Lock()

    def answer(**more: Any) -> dict[str, Any]:
        return {"recording": game.recording().model_dump(mode="json"), **more}

    def request(schema: Any) -> Any:
        """A double click, or a second tab, must not act on a plan that its user has not seen."""
        wish = files.validate(schema, flask.request.get_json(), "the request")
        if wish.tick != game.recording().ticks:
            raise InputError("the game has moved on")
        return wish

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> dict[str, Any]:
        """Not an HTTP error: a sentence that is not understood is part of the conversation."""
        with lock:
            return answer(error=str(error), suggestions=getattr(error, "suggestions", []))

    @app.get("/")
    def show() -> str:
        with lock:
            recording = game.recording()
        return page(recording, recording.ticks, 0, live=True)

    @app.post("/ask")
    def ask() -> dict[str, Any]:
        with lock:
            return answer(task=game.ask(request(_Ask).text))

    @app.post("/play")
    def play() -> dict[str, Any]:
        with lock:
            game.play(request(_Play).task)
            return answer()

    @app.post("/save")
    def save() -> dict[str, Any]:
        flask.request.get_json()  # no form can send JSON
        with lock:
            return answer(message=game.save())

    return app


def listen(port: int = 0) -> socket.socket:
    """A socket on loopback. Port 0 takes any that is free."""
    if not 0 <= port < 2**16:
        raise InputError(f"port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"port {port}: {os.strerror(error.errno or 0)}") from error


def make_server(game: Coached, listener: socket.socket) -> serving.BaseWSGIServer:
    """Call `serve_forever` on it. It has its own copy of the socket."""
    host, port = listener.getsockname()
    return serving.make_server(host, port, make_app(game), threaded=True, fd=listener.fileno())


def _refuse_other_origins() -> None:
    headers, own = flask.request.headers, f"http://{flask.request.host}"
    site = headers.get("Sec-Fetch-Site", "none")  # browsers send no Origin with a plain GET
    if headers.get("Origin", own) != own or site not in ("none", "same-origin"):
        raise Forbidden("This game answers only its own page. Type its address in.")


def _protect(response: flask.Response) -> flask.Response:
    response.headers.update(
        {
            "Cache-Control": "no-store",
            "Content-Security-Policy": "frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response
