// The map: ground, fog, entities with their orders, and the steps of a plan. Lengths are in cells.

function glyph(name, side, size = style.shapes[name].size) {
  const { body, marks } = style.shapes[name];
  const building = style.kinds.indexOf(name) >= style.firstBuilding;
  return svg(
    "g",
    { transform: `scale(${size / 20})` },
    svg("polygon", {
      points: body,
      fill: style.sides[side][Number(building)],
      stroke: "#fff",
      "stroke-width": (40 * style.outline) / size,
      "stroke-linejoin": "round",
      "paint-order": "stroke",
    }),
    marks.map((points) => svg("polygon", { points, fill: "#fff" })),
  );
}

const placed = ([x, y], scale, attributes, ...children) =>
  svg("g", { transform: `translate(${x} ${y}) scale(${scale})`, ...attributes }, ...children);

// The cells that are not in `rows`, as one path.
function outside(rows, [width, height], attributes) {
  let d = "";
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (!((rows[y] >>> x) & 1)) d += `M${x - 0.5} ${y - 0.5}h1v1h-1z`;
    }
  }
  return svg("path", { d, "shape-rendering": "crispEdges", ...attributes });
}

function drawGround({ size, land }) {
  const [width, height] = size;
  $("board").setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  $("ground").replaceChildren(
    svg("rect", { x: -0.5, y: -0.5, width, height, fill: style.colours.land }),
    outside(land, size, { fill: style.colours.water }),
  );
}

function drawFog(recording, frame, fog) {
  const layers = fog === null ? [] : [frame.sights[fog].visible, frame.sights[fog].explored];
  const look = { fill: style.colours.fog, opacity: style.fog };
  $("shade").replaceChildren(...layers.map((rows) => outside(rows, recording.size, look)));
}

// Each side's entities, as the viewer may see them.
function shown(frame, fog) {
  return [0, 1].map((side) =>
    (fog === null || fog === side ? frame.sights[side].units : frame.sights[fog].enemies).map(
      ([number, kind, x, y, dx, dy, hp, inSight, order, aim, making]) => (
        { side, number, kind, x: x + dx, y: y + dy, hp, inSight, order, aim, making }
      ),
    ),
  );
}

// `share` of the way from one frame to the next. Nothing heals, so more hit points mean a newcomer.
function between(frame, next, share, fog) {
  const later = shown(next, fog);
  return shown(frame, fog).flat().map((entity) => {
    const { side, number, kind, hp, x, y } = entity;
    const to = later[side].find((e) => e.number === number && e.kind === kind && e.hp <= hp) ?? entity;
    return { ...entity, x: x + (to.x - x) * share, y: y + (to.y - y) * share };
  });
}

function drawEntities(recording, frame, next, share, fog) {
  const { scale, hp } = recording;
  const entities = between(frame, next, share, fog);
  const depth = (entity) => entity.y - 100 * (entity.kind >= style.firstBuilding);
  entities.sort((a, b) => depth(a) - depth(b));
  $("orders").replaceChildren(...entities.flatMap((entity) => orderMarks(entity, scale)));
  $("entities").replaceChildren(
    ...(fog === null ? frame : frame.sights[fog]).mines.map(([x, y, amount]) =>
      placed([x, y], scale, { class: "mine" }, svg("title", {}, `mine, ${whole(amount)} left`),
        glyph("mine", style.neutral)),
    ),
    ...entities.map((entity) => token(entity, hp[entity.kind], scale, fog)),
  );
  $("bars").replaceChildren(...entities.flatMap((entity) => health(entity, hp[entity.kind], scale)));
}

function orderMarks({ side, x, y, order, aim, making }, scale) {
  const line = style.lines[style.orders[order]];
  if (!aim || !line) return [];
  const [opacity, width] = line;
  const look = { stroke: colourOf(side), opacity, "stroke-width": width * scale };
  const marks = [svg("line", { x1: x, y1: y, x2: aim[0], y2: aim[1], ...look })];
  if (making !== null) {
    marks.push(placed(aim, scale, { opacity: style.faint }, glyph(style.kinds[making], side)));
  }
  return marks;
}

function token({ side, kind, x, y, hp, inSight, order, aim, making }, most, scale, fog) {
  const name = style.kinds[kind];
  const { size } = style.shapes[name];
  const doing = [style.orders[order], making !== null && spoken(style.kinds[making])];
  const facts = [spoken(name), `${hp} of ${most} hit points`];
  if (fog === null || fog === side) facts.push(doing.filter(Boolean).join(" "));
  if (!inSight) facts.push("as last seen");
  return placed(
    [x, y],
    scale,
    { class: "entity", "data-side": side, opacity: inSight ? 1 : style.faint },
    svg("title", {}, facts.join(", ")),
    glyph(name, side),
    making !== null && !aim &&
      placed([size / 2, size / 3], 1, {}, glyph(style.kinds[making], side, style.inset)),
  );
}

function health({ kind, x, y, hp }, most, scale) {
  if (!most || (hp >= most && !style.barred.includes(kind))) return [];
  const { size } = style.shapes[style.kinds[kind]];
  const bar = { x: -0.4 * size, y: -size / 2 - 1.6 * style.bar, height: style.bar };
  return placed([x, y], scale, {},
    svg("rect", { ...bar, width: 0.8 * size, fill: style.colours.hurt }),
    svg("rect", { ...bar, width: 0.8 * size * Math.min(1, hp / most), fill: style.colours.health }));
}

const stepsOf = (node) => [node.step ?? [], ...node.children.map(stepsOf)].flat();

function drawMarks(candidate) {
  const steps = candidate ? stepsOf(candidate.tree).filter((step) => step.at) : [];
  const pen = { fill: "none", stroke: style.colours.plan, "stroke-width": style.pen };
  const solid = { fill: style.colours.plan };
  $("routes").replaceChildren(
    ...steps.flatMap(({ arrow }) =>
      arrow ? svg("polygon", { points: arrow, opacity: style.arrow, ...solid }) : []),
  );
  $("marks").replaceChildren(
    ...steps.map(({ at: [cx, cy] }) => svg("circle", { cx, cy, r: style.ring, ...pen })),
    ...steps.map(({ number, badge }) =>
      placed(badge, 1, { class: "mark" },
        svg("circle", { r: style.badge, stroke: "#fff", "stroke-width": style.outline, ...solid }),
        svg("text", {
          transform: `scale(${style.badge / 10})`, y: 5, fill: "#fff",
          "font-size": 14, "font-weight": 700, "text-anchor": "middle",
        }, String(number))),
    ),
  );
}

function drawLegend() {
  $("legend").replaceChildren(
    ...Object.keys(style.shapes).map((name) =>
      html("span", {},
        svg("svg", { viewBox: "-1 -1 2 2" }, glyph(name, name === "mine" ? style.neutral : 0, 1.8)),
        spoken(name)),
    ),
  );
}
