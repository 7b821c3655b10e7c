"""A recording as one web page, which needs nothing but itself."""

import base64
import gzip
from importlib import resources

import jinja2

from jaxrts.view import style
from jaxrts.view.recording import Recording, Side

SCRIPTS = ("dom.js", "board.js", "plans.js", "curves.js", "viewer.js", "coach.js", "start.js")


def page(
    recording: Recording, tick: int | None = None, fog: Side | None = None, *, live: bool = False
) -> str:
    """The page opens at `tick`, under one side's fog or none. A `live` one talks to its server."""
    start = recording.frames[0 if tick is None else recording.index(tick)].tick
    packed = gzip.compress(recording.model_dump_json().encode(), mtime=0)
    templates = jinja2.Environment(autoescape=True)
    templates.policies["json.dumps_kwargs"] = {}  # it would sort the keys
    return templates.from_string(_static("page.html")).render(
        names=recording.names,
        colours=style.COLOURS,
        css=_static("page.css"),
        script="\n".join(map(_static, SCRIPTS)),
        options={"style": style.as_data(), "tick": start, "fog": fog, "live": live},
        recording=base64.b64encode(packed).decode(),
    )


def _static(name: str) -> str:
    return resources.files("jaxrts.view").joinpath("static", name).read_text("utf-8")
