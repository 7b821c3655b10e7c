// A live game: accepting a plan, asking for another, handing control back, and saving.

const coach = { busy: false, handedBack: false };

const waiting = () => view.recording.outcome === null && view.tick === ends()[1] && !coach.busy;

function drawCoach() {
  const candidate = selectedCandidate();
  $("accept").textContent = candidate ? `Accept “${candidate.instruction}”` : "Go on";
  for (const button of $("ask").querySelectorAll("button")) button.disabled = !waiting();
  $("hand").ariaPressed = coach.handedBack;
  $("hand").textContent = coach.handedBack ? "Take control" : "Hand control back";
  $("hand").disabled = view.recording.outcome !== null;
  $("save").disabled = ends()[1] === 0;
}

function say(text = "", suggestions = []) {
  const buttons = suggestions.map((words) => html("button", { onclick: () => ask(words) }, words));
  $("reply").replaceChildren(...(text ? [text] : []), ...buttons);
  change();
}

// Gives the server's answer, or null once its refusal has been shown.
async function send(path, wish) {
  let answer;
  try {
    const response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ tick: ends()[1], ...wish }),
    });
    answer = await response.json();
  } catch {
    answer = { error: "The game’s server does not answer." };
  }
  // A save can be overtaken by a move.
  if (answer.recording?.frames.length >= view.recording.frames.length) load(answer.recording);
  if (answer.suggestions?.length) say("No task has that sentence. The nearest:", answer.suggestions);
  else if (answer.error) say(answer.error);
  return answer.error ? null : answer;
}

async function inTurn(path, wish) {
  coach.busy = true;
  change();
  const answer = await send(path, wish);
  coach.busy = false;
  coach.handedBack &&= answer !== null;
  change();
  return answer;
}

async function ask(text) {
  const answer = waiting() && (await inTurn("/ask", { text }));
  if (!answer) return;
  $("instruction").value = "";
  say();
  select(answer.task);
  $("candidates").scrollTop = 0;
}

// A task, or null for the planner's own choice.
async function move(task) {
  if (!waiting() || !(await inTurn("/play", { task }))) return;
  if (!coach.handedBack) say();
  run(true);
}

function listenToCoach() {
  const accept = () => move(selectedCandidate()?.task ?? null);
  $("accept").onclick = KEYS.enter = accept;
  $("instruction").onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat && !$("instruction").value.trim()) accept();
  };
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    if ($("instruction").value.trim()) ask($("instruction").value);
  };
  $("hand").onclick = () => {
    coach.handedBack = !coach.handedBack;
    say();
    if (coach.handedBack) view.tick < ends()[1] ? run(true) : move(null);
  };
  $("save").onclick = async () => {
    const answer = await send("/save", {});
    if (answer) say(answer.message);
  };
  addEventListener("caughtup", () => coach.handedBack && move(null));
}
