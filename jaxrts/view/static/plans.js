// The candidates of a planning moment, each with its value and its decomposition tree.

function label({ name, method, step }) {
  if (!step) return html("span", { class: "label" }, name, method && html("i", {}, method));
  return html("span", { class: "label step", title: name },
    html("span", { class: "number" }, String(step.number)), step.text.replace("->", "→"));
}

const branches = ({ children }) =>
  children.length > 0 && html("div", { class: "children" }, children.map(subtree));

// A tree grows to the right, except that an only child goes beneath its parent, to save width.
const subtree = (node) =>
  html("div", { class: `node ${["leaf", "single"][node.children.length] ?? "fork"}` },
    label(node), branches(node));

function valueBar(q, won) {
  const length = Math.min(1, Math.abs(q));
  return svg(
    "svg",
    { viewBox: "-1 0 2 6", preserveAspectRatio: "none" },
    svg("rect", { x: -1, y: 1, width: 2, height: 4, fill: style.colours.rule }),
    svg("rect", {
      x: q < 0 ? -length : 0, y: 1, width: length, height: 4,
      fill: won ? style.colours.plan : style.colours.muted,
    }),
    svg("rect", { x: -0.015, width: 0.03, height: 6, fill: style.colours.ink }),
  );
}

function card(moment, candidate, selected, select) {
  const { task, instruction, q, visits, prior, asked, tree } = candidate;
  const [chosen, preferred] = [moment.chosen === task, moment.preferred === task];
  const tag = chosen ? "chosen" : preferred ? "suggested" : asked && "yours";
  return html(
    "div",
    { class: "candidate", role: "option", "aria-selected": selected, onclick: () => select(task) },
    html(
      "div",
      { class: "about" },
      html("div", {},
        html("q", { class: "cut", title: instruction }, instruction),
        tag && html("span", { class: `tag ${tag}` }, tag)),
      html("div", { class: `cut root ${tree.children.length ? "" : "leaf"}` }, label(tree)),
      html("div", { class: "score" },
        html("b", { title: "Value, from −1 to 1" }, signed(q)),
        valueBar(q, task === (moment.chosen ?? moment.preferred)),
        `${visits} ${visits === 1 ? "visit" : "visits"}, prior ${whole(100 * prior)}%`),
    ),
    branches(tree),
  );
}

function drawPlans(moment, selected, select) {
  const candidates = moment?.candidates ?? [];
  $("moment").textContent = moment ? `Plan at tick ${whole(moment.tick)}` : "No plans";
  $("hint").textContent = !moment
    ? "Only the agents htn and mcts search before they act."
    : candidates.length
      ? "Ranked by value and prior. Select one to see its steps on the map."
      : "No task has a decomposition that applies.";
  document.body.classList.toggle("planless", !moment);
  $("candidates").replaceChildren(
    ...candidates.map((candidate) => card(moment, candidate, candidate === selected, select)),
  );
  drawMarks(selected);
}
