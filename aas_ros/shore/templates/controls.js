// The buttons, their answers, and the start of the page.
const AT_REST = ["waiting", "paused", "fault", "finished"], ENDED = ["finishing", "finished"];
const SUCCESS_SECONDS = 10;  // that an answer stays. A failure stays until it is touched, or the next command

// Sends a command, and shows what became of it. Gives whether it succeeded.
async function command(label, action, details = {}) {
  const line = html("p", {});
  const say = (kind, text) => {
    line.className = kind;
    line.replaceChildren(html("b", {}, `${label}: `), text);
  };
  for (const old of $("answers").querySelectorAll("p:not(.waiting)")) old.remove();
  line.onclick = () => line.remove();
  say("waiting", action === "save_report" ? "writing it…" : "sending…");
  $("answers").append(line);
  const answer = await send(action, details, () => say("waiting", "no answer yet. If it has not arrived by now, it never will."));
  say(answer.success ? "done" : "failed", answer.success && action === "save_report" ? "written, and downloading" : answer.message);
  $("answers").append(line);
  if (answer.success) setTimeout(() => line.remove(), 1000 * SUCCESS_SECONDS);
  return answer.success;
}

function askFirst(title, text, yes, then) {
  [$("question-title").textContent, $("question-text").textContent, $("question-yes").textContent] = [title, text, yes];
  $("question-yes").onclick = () => {
    $("question").close();
    then();
  };
  $("question").showModal();
}

// On an old picture the state is not known, so what halts or recalls the boat can always be tried, and nothing else.
function enableControls() {
  const status = parts.get("status"), live = Boolean(status) && !staleness();
  const doubt = Boolean(status) && !live, state = status?.state;
  const out = live && status.trip > 0 && !ENDED.includes(state);
  const halted = boats().some(boat => boat.fault);
  const enabled = {
    start: live && (AT_REST.includes(state) || halted),
    pause: doubt || (out && state !== "waiting" && state !== "paused"),
    home: doubt || out,
    stop: doubt || (live && status.trip > 0),
    draw: live && parts.has("map") && !shown.corners && !busy.has("zone"),
    budget: live,
    report: live && status.trip > 0 && !busy.has("report"),
    "draw-undo": shown.corners?.length > 0,
    "draw-save": live && shown.corners?.length > 2 && !busy.has("zone"),
  };
  for (const [id, on] of Object.entries(enabled)) $(id).disabled = !on;
  for (const button of $("zone-list").querySelectorAll("button")) button.disabled = !live;
  $("start-label").textContent = status?.start ?? "Start";
}

// Keeps a button off while its command is out, so that a second press makes no second zone or report.
const busy = new Set();
async function once(name, work) {
  busy.add(name);
  enableControls();
  await work();
  busy.delete(name);
}

function setCorners(corners) {
  shown.corners = corners;
  document.body.classList.toggle("drawing", Boolean(corners));
  $("drawing").hidden = !corners;
  chooseRegion(-1);
  applyView();
  enableControls();
}

function chooseTarget(event) {
  const row = event.target.closest("[data-target]");
  if (!row || (event.key && event.key !== "Enter")) return;
  shown.target = row.dataset.target;
  chooseRegion(shown.region);
  drawVerdicts();
  drawPanel();
}

function refresh() {
  drawStaleness();
  enableControls();
}

$("start").onclick = () => command($("start-label").textContent, "start");
$("pause").onclick = () => command("Pause", "pause");
$("home").onclick = () => command("Come home", "home");
$("stop").onclick = () => askFirst(
  "Stop and close the survey?", "The boat halts where it is and does not come home. A closed survey cannot be resumed.",
  "Stop", () => command("Stop", "stop"));
$("question-no").onclick = () => $("question").close();
$("report").onclick = () => once("report", async () => {
  if (await command("Report", "save_report")) html("a", {href: address("report"), download: "report.html"}).click();
});

$("draw").onclick = () => {
  setCorners([]);
  scrollTo(0, 0);
};
$("draw-cancel").onclick = () => setCorners(null);
$("draw-undo").onclick = () => setCorners(shown.corners.slice(0, -1));
$("draw-save").onclick = () => once("zone", async () => {
  const {origin, scale} = parts.get("map");
  const corners = shown.corners.map(([x, y]) => [x - origin[0], origin[1] - y].map(units => +(units / scale).toFixed(2)));
  if (await command("Keep out", "add_zone", {corners})) setCorners(null);
});
$("zone-list").onclick = event => {
  const name = event.target.dataset.zone;
  if (name) askFirst(`Remove ${name}?`, "The boat may then enter this water.", "Remove", () => command("Remove", "remove_zone", {name}));
};

$("budget").onclick = () => {
  const fleet = boats();
  $("budget-fleet").hidden = fleet.length < 2;
  $("budget-boat").replaceChildren(new Option("All boats", ""), ...fleet.map(boat => new Option(boat.name, boat.name)));
  $("budget-boat").onchange = () => $("budget-minutes").value = (fleet[$("budget-boat").selectedIndex - 1] ?? fleet[0]).budget;
  $("budget-boat").onchange();
  $("budget-text").textContent = `This trip has used ${parts.get("status").minutes} min. The budget includes the way home.`;
  $("budget-dialog").showModal();
};
$("budget-no").onclick = () => $("budget-dialog").close();
$("budget-form").onsubmit = event => {
  event.preventDefault();
  $("budget-dialog").close();
  command("Time budget", "budget", {name: $("budget-boat").value, minutes: $("budget-minutes").valueAsNumber});
};

$("targets").onclick = $("targets").onkeydown = chooseTarget;
watchGestures((place, region) => {
  if (shown.corners) return setCorners([...shown.corners, place]);
  $("card").classList.toggle("low", place[1] < view.y - BUTTON_PIXELS * view.pixel);  // so that it does not hide the region
  chooseRegion(region === shown.region ? -1 : region);
});
document.body.classList.add("empty");
document.onvisibilitychange = refresh;
setInterval(refresh, 250);
connect(() => [shown.target, shown.region], (changes, [target, region], lines) => {
  if (changes.size) {
    drawMap(changes);
    drawPanel();
  }
  if (target === shown.target && region === shown.region) showRegion(lines);
  refresh();
});
