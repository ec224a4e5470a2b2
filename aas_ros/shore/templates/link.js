// The link to the server: updates of the picture, how old it is, and commands.
const STALE_SECONDS = 3, RETRY_SECONDS = 1, ANSWER_SECONDS = 20, GIVE_UP_SECONDS = 60, REPORT_SECONDS = 330;
const PATIENCE_SECONDS = [6, 48];  // for an update: at first, and at most. It doubles, since a large map may need long
const TOO_MANY_VIEWERS = 1013;

const $ = id => document.getElementById(id);
const seconds = () => performance.now() / 1000;  // steady, but may stand still while a phone sleeps
const sleep = span => new Promise(wake => setTimeout(wake, 1000 * span));
const address = path => new URL(path + location.search, location.href).href;

const parts = new Map();  // the picture: see picture.py
const link = {
  run: "", version: 0, full: false, silence: null, patience: PATIENCE_SECONDS[0],
  asked: null,  // the date, in milliseconds, of the last question that was answered: the picture is no older
  offset: 0,  // at most the server's clock less ours
  page: crypto.getRandomValues(new Uint32Array(2)).join("-"), commands: 0,
};

// Asks for one update after another, for ever. `wanted` gives the target and region whose numbers are shown.
function connect(wanted, onUpdate) {
  const socket = new WebSocket(address("updates").replace("http", "ws"));
  let timer, asked, question;
  const abandon = () => {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    setTimeout(connect, 1000 * RETRY_SECONDS, wanted, onUpdate);
  };
  const wait = span => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (asked) link.patience = Math.min(2 * link.patience, PATIENCE_SECONDS[1]);
      abandon();
    }, 1000 * span);
  };
  const ask = () => {
    [asked, question] = [Date.now(), wanted()];
    socket.send(JSON.stringify([link.run, link.version, ...question]));
    wait(link.version && parts.has("regions") ? link.patience : PATIENCE_SECONDS[1]);
  };
  wait(PATIENCE_SECONDS[0]);
  socket.onopen = ask;
  socket.onclose = event => {
    link.full = event.code === TOO_MANY_VIEWERS;
    abandon();
  };
  socket.onmessage = event => {
    const update = JSON.parse(event.data), answered = question;
    const gone = update.run === link.run ? [] : [...parts.keys()].map(name => [name, null]);
    const changes = new Map([...gone, ...Object.entries(update.parts)]);
    for (const [name, value] of changes) value === null ? parts.delete(name) : parts.set(name, value);
    Object.assign(link, {
      run: update.run, version: update.version, silence: update.silence, offset: update.time - seconds(),
      asked, full: false, patience: PATIENCE_SECONDS[0],
    });
    ask();
    onUpdate(changes, answered, update.region);
  };
}

// A title and a sentence on why the picture cannot be trusted, or null while it is live.
function staleness() {
  const span = age => age < 120 ? `${Math.floor(age)} s` : `${Math.floor(age / 60)} min`;
  if (link.full) return ["Too many pages are open", "Close one, and this one will connect."];
  if (link.asked === null) return seconds() < STALE_SECONDS ? null : ["Nothing has come yet", "The link is slow or down. Still trying."];
  const age = (Date.now() - link.asked) / 1000;
  const risk = parts.get("status")?.state === "finished" ? "" : ", and the boat may be moving";
  if (age > STALE_SECONDS) return [`No link for ${span(age)}`, `This picture is old${risk}. Trying again.`];
  if (link.silence === null) return ["No word from the search yet", "The link is good. The search is starting, or is not running."];
  if (link.silence > STALE_SECONDS) return [`The search is silent for ${span(link.silence)}`, "The link is good, but this picture is old. Watch the boat."];
  return null;
}

// Gives {success, message}. It repeats the request until it is answered: the server delivers one at most, and none late.
async function send(action, details, onDoubt) {
  const pressed = seconds(), slow = action === "save_report";
  const body = JSON.stringify({page: link.page, number: ++link.commands, run: link.run, stamp: pressed + link.offset, action, ...details});
  const doubt = slow ? null : setTimeout(onDoubt, 1000 * LIFETIME_SECONDS);
  try {
    while (seconds() - pressed < (slow ? REPORT_SECONDS : GIVE_UP_SECONDS)) {
      const request = new AbortController();
      setTimeout(() => request.abort(), 1000 * ANSWER_SECONDS);
      try {
        const response = await fetch(address("command"), {method: "POST", body, signal: request.signal});
        return response.ok || response.status === 400 ? await response.json() : {success: false, message: await response.text()};
      } catch {
        await sleep(RETRY_SECONDS);
      }
    }
    return {success: false, message: "no answer came, so it may or may not have arrived. It will not be delivered now"};
  } finally {
    clearTimeout(doubt);
  }
}
