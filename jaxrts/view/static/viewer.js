// What is being looked at, and the controls that change it.

const TICKS_A_SECOND = 250; // at a speed of 1

const view = {
  recording: null,
  tick: options.tick, // fractional while playing
  fog: options.fog, // a side, or null
  planner: 0, // whose plans are shown when there is no fog
  selection: null, // { tick, task }
  playing: false,
  drawn: null, // the frame that the panels show
  shown: null, // the moment that the cards show
  animation: 0,
};

const ends = () => [view.recording.frames[0].tick, view.recording.frames.at(-1).tick];
const frameIndex = () => view.recording.frames.findLastIndex((frame) => frame.tick <= view.tick);
const moments = () => view.recording.moments.filter((m) => m.side === (view.fog ?? view.planner));
const currentMoment = () => moments().findLast((moment) => moment.tick <= view.tick);

function selectedCandidate() {
  const moment = currentMoment();
  const own = moment && view.selection?.tick === moment.tick;
  const task = own ? view.selection.task : (moment?.chosen ?? moment?.preferred);
  return moment?.candidates.find((candidate) => candidate.task === task);
}

// Changes the view, and draws all of it again.
function change(changes = {}) {
  Object.assign(view, changes, { drawn: null });
  draw();
}

function load(recording) {
  const planner = Math.min(1, ...recording.moments.map((moment) => moment.side));
  drawGround(recording);
  change({ recording, planner });
}

const select = (task) => change({ selection: { tick: currentMoment().tick, task } });

function seek(tick) {
  const [start, end] = ends();
  view.tick = Math.max(start, Math.min(end, tick));
  draw();
}

function draw() {
  const { frames } = view.recording;
  const index = frameIndex();
  const [frame, next] = [frames[index], frames[index + 1] ?? frames[index]];
  const share = (view.tick - frame.tick) / (next.tick - frame.tick || 1);
  drawEntities(view.recording, frame, next, share, view.fog);
  // Cards that were made anew for each frame could not be clicked while the game plays.
  if (view.drawn === null || view.shown !== currentMoment()) {
    view.shown = currentMoment();
    drawPlans(view.shown, selectedCandidate(), select);
  }
  if (view.drawn !== frame) drawPanels(frame, index);
  view.drawn = frame;
  $("scrub").value = view.tick;
  $("clock").textContent = `tick ${whole(view.tick)} of ${whole(ends()[1])}`;
}

function drawPanels(frame, index) {
  const { recording, fog } = view;
  const sides = fog === null ? [0, 1] : [fog];
  drawFog(recording, frame, fog);
  drawPlayers(frame, sides);
  drawControls();
  if (options.live) drawCoach();
  drawCurves(recording, index, sides, seek);
}

function drawPlayers(frame, sides) {
  const { names, outcome, caption } = view.recording;
  $("players").replaceChildren(
    ...names.map((name, side) =>
      html("div", { class: "player", style: ofSide(side) },
        html("span", { class: "dot" }),
        html("b", { class: "cut", title: name }, name),
        html("span", { class: "money" },
          `money ${sides.includes(side) ? whole(frame.sights[side].money) : "?"}`)),
    ),
  );
  $("commands").replaceChildren(
    ...sides.map((side) => {
      const { instruction, commands } = frame.sights[side];
      return html("div", { style: ofSide(side), title: "Standing commands" },
        html("span", { class: "dot" }),
        instruction && html("q", {}, instruction),
        html("span", { class: "cut", title: commands }, commands || "no standing commands"));
    }),
  );
  const over = outcome !== null && frame.tick === ends()[1];
  $("verdict").textContent = !over ? "" : outcome ? `${names[Number(outcome < 0)]} won` : "A draw";
  $("caption").textContent = caption;
}

function drawControls() {
  const [min, max] = ends();
  Object.assign($("scrub"), { min, max });
  $("play").textContent = view.playing ? "Pause" : "Play";
  $("stops").replaceChildren(
    ...moments().map(({ tick }) => html("i", { style: `left: ${(100 * tick) / (max || 1)}%` })),
  );
  const planners = new Set(view.recording.moments.map((moment) => moment.side));
  $("planner").hidden = planners.size < 2 || view.fog !== null;
  for (const button of document.querySelectorAll(".switch button")) {
    const { fog, side } = button.dataset;
    button.ariaPressed = fog === String(view.fog ?? "") || side === String(view.planner);
  }
}

function run(playing) {
  const restart = playing && view.tick >= ends()[1];
  change({ playing, tick: restart ? ends()[0] : view.tick });
  cancelAnimationFrame(view.animation);
  let before = null;
  const step = (now) => {
    const seconds = Math.min(now - (before ?? now), 250) / 1000; // a hidden tab gets no frames
    before = now;
    seek(view.tick + seconds * TICKS_A_SECOND * $("speed").value);
    if (view.tick < ends()[1]) {
      view.animation = requestAnimationFrame(step);
    } else {
      change({ playing: false });
      dispatchEvent(new Event("caughtup"));
    }
  };
  if (playing) view.animation = requestAnimationFrame(step);
}

// To the next frame or plan in one direction.
function jump(direction, byPlan) {
  const ticks = (byPlan ? moments() : view.recording.frames).map((stop) => stop.tick);
  const found = direction > 0
    ? ticks.find((tick) => tick > view.tick)
    : ticks.findLast((tick) => tick < view.tick);
  seek(found ?? direction * Infinity);
}

function selectNext(direction) {
  const candidates = currentMoment()?.candidates ?? [];
  const next = candidates[candidates.indexOf(selectedCandidate()) + direction];
  if (next) select(next.task);
  document.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
}

function changeSpeed(direction) {
  const speed = $("speed");
  speed.selectedIndex = Math.max(0, Math.min(speed.length - 1, speed.selectedIndex + direction));
}

const KEYS = {
  " ": () => run(!view.playing),
  arrowleft: (event) => jump(-1, event.shiftKey),
  arrowright: (event) => jump(1, event.shiftKey),
  arrowup: () => selectNext(-1),
  arrowdown: () => selectNext(1),
  home: () => seek(-Infinity),
  end: () => seek(Infinity),
  "-": () => changeSpeed(-1),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  f: () => options.live || change({ fog: view.fog === null ? 0 : view.fog === 0 ? 1 : null }),
};

function listen() {
  $("play").onclick = () => run(!view.playing);
  $("scrub").oninput = () => seek(Number($("scrub").value));
  for (const button of document.querySelectorAll(".switch button")) {
    const { fog, side } = button.dataset;
    button.onclick = () =>
      change(side ? { planner: Number(side) } : { fog: fog ? Number(fog) : null });
  }
  addEventListener("resize", () => change());
  // After a click, the keys must work as before. A button that was tabbed to keeps its own.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const pressing = [" ", "enter"].includes(key) && event.target.matches("button, summary");
    const taken = pressing || event.target.matches("#instruction, select");
    if (taken || event.ctrlKey || event.metaKey || event.altKey || !KEYS[key]) return;
    event.preventDefault();
    KEYS[key](event);
  });
}
