// Economy, army and predicted value over the game, for the sides that the fog leaves known.

const MARGIN = { left: 34, right: 2, top: 7, bottom: 15 }; // pixels

function drawCurves(recording, index, sides, seek) {
  const { frames } = recording;
  const known = (name) => frames.some((f) => sides.some((side) => f.sights[side][name]));
  const charts = Object.entries(style.curves).filter(([name]) => known(name)).map(([name, title]) => {
    const now = sides.map((side) => {
      const value = frames[index].sights[side][name];
      const text = name === "value" ? signed : whole;
      return value !== null && html("span", { style: ofSide(side) }, text(value));
    });
    const plot = svg("svg", { role: "img", "aria-label": title });
    const heading = html("div", {}, html("h3", {}, title), now);
    return { name, plot, box: html("div", { class: "curve", id: name }, heading, plot) };
  });
  $("curves").replaceChildren(...charts.map((chart) => chart.box));
  for (const { name, plot } of charts) drawCurve(plot, frames, name, index, sides, seek);
}

function drawCurve(plot, frames, name, index, sides, seek) {
  const { width, height, left } = plot.getBoundingClientRect();
  const series = sides.map((side) =>
    frames.map((f) => [f.tick, f.sights[side][name]]).filter(([, value]) => value !== null),
  );
  const most = series.flat().reduce((top, [, value]) => Math.max(top, value), 1);
  const [low, high] = name === "value" ? [-1, 1] : [0, Math.ceil(most / 500) * 500];
  const end = Math.max(frames.at(-1).tick, 1);
  const span = width - MARGIN.left - MARGIN.right;
  const floor = height - MARGIN.bottom;
  const x = (tick) => MARGIN.left + (span * tick) / end;
  const y = (value) => floor - ((floor - MARGIN.top) * (value - low)) / (high - low);
  const text = (at, down, anchor, words) =>
    svg("text", { x: at, y: down, "text-anchor": anchor }, words);
  const now = x(frames[index].tick);
  fill(plot, { onpointerdown: (event) => seek(((event.clientX - left - x(0)) / span) * end) }, [
    ...[low, (low + high) / 2, high].map((value) => [
      svg("line", { x1: x(0), x2: x(end), y1: y(value), y2: y(value), stroke: style.colours.rule }),
      text(x(0) - 5, y(value) + 3.5, "end", whole(value).replace("-", "−")),
    ]),
    text(x(0), height - 2, "start", "0"),
    text(x(end), height - 2, "end", `tick ${whole(frames.at(-1).tick)}`),
    series.map((points, row) =>
      svg("polyline", {
        points: points.map(([tick, value]) => [x(tick), y(value)]),
        fill: "none", stroke: colourOf(sides[row]), "stroke-width": 1.7, "stroke-linejoin": "round",
      }),
    ),
    svg("line", { x1: now, x2: now, y1: y(low), y2: y(high), stroke: style.colours.ink }),
  ]);
}
