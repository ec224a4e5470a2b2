// The map: its layers, panning and zooming. Text from files only ever becomes text nodes.
const VERDICTS = {f: "flagged", u: "undecided", c: "clear"};
const MARKS = {obstacle: "×", shallows: "≈"};
const TOUCH_PIXELS = 8, MOST_ZOOM = 40, BUTTON_PIXELS = 36;  // the last is kept free below the lake
const BOAT_SHAPE = "M0-15C7-8 8 0 7 11H-7C-8 0-7-8 0-15Z", DISC = "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0";

const view = {x: 0, y: 0, pixel: 1, fitted: true};  // its middle, and a screen pixel, in the map's units
const shown = {target: "", region: -1, corners: null};  // `corners` are those of a zone that is being drawn
let regionPaths = [], zoneLabels = [];
const trackPaths = new Map();

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS($("map").namespaceURI, tag), attributes, children);
const through = points => points.length ? "M" + points.join(" ") : "";
const boats = () => (parts.get("status")?.boats ?? []).map(name => ({name, ...parts.get(`boat/${name}`)}));

function drawMap(changes) {
  const map = parts.get("map"), regions = parts.get("regions");
  if (changes.has("map")) {
    for (const id of ["water", "shore"]) $(id).setAttribute("d", map?.lake ?? "");
    if (map && !map.targets.some(target => target.name === shown.target)) shown.target = map.targets[0].name;
    document.body.classList.toggle("empty", !map);
    applyView();
  }
  if (changes.has("regions")) {
    regionPaths = (regions?.outlines ?? []).map(d => svg("path", {d}));
    $("regions").replaceChildren(...(regions?.order ?? []).map(index => regionPaths[index]));
    chooseRegion(-1);
    applyView();
  }
  if (["map", "regions", `verdicts/${shown.target}`].some(name => changes.has(name))) drawVerdicts();
  if (changes.has("hazards")) drawZones();
  for (const [name, d] of changes) if (name.startsWith("track/")) drawTrack(name, d);
  const routes = boats().filter(boat => boat.at).map(boat => through([boat.at, ...parts.get(`route/${boat.name}`) ?? []]));
  $("routes").replaceChildren(...["under", "over"].map(layer => svg("path", {class: layer, d: routes.join("")})));
  drawSymbols();
}

function drawVerdicts() {
  const letters = parts.get(`verdicts/${shown.target}`) ?? "";
  regionPaths.forEach((path, index) => {
    const verdict = VERDICTS[letters[index] ?? "u"];
    if (path.getAttribute("class") !== verdict) path.setAttribute("class", verdict);
  });
}

function drawZones() {
  const zones = parts.get("hazards")?.zones ?? [], paths = zones.map(zone => svg("path", {d: zone.outline}));
  $("zones").replaceChildren(...paths);
  zoneLabels = zones.flatMap((zone, index) => {
    const box = paths[index].getBBox();
    return zone.removable ? [[[box.x + box.width / 2, box.y + box.height / 2], zone.name]] : [];
  });
}

function drawTrack(name, d) {
  trackPaths.get(name)?.remove();
  d ? trackPaths.set(name, $("tracks").appendChild(svg("path", {d}))) : trackPaths.delete(name);
}

// What keeps its size on the screen at any zoom.
function drawSymbols() {
  const at = (place, ...children) => svg("g", {transform: `translate(${place}) scale(${view.pixel})`}, ...children);
  const fleet = boats(), corners = shown.corners ?? [];
  $("draft").setAttribute("d", through(corners) + (corners.length > 2 ? "Z" : ""));
  $("symbols").replaceChildren(
    ...(parts.get("hazards")?.marks ?? []).map(mark =>
      at(mark.at, svg("circle", {class: "mark", r: Math.max(mark.radius / view.pixel, 8)}), svg("text", {}, MARKS[mark.kind]))),
    ...zoneLabels.map(([place, name]) => at(place, svg("text", {}, name))),
    ...fleet.filter(boat => boat.launch).map(boat => at(boat.launch, svg("path", {class: "launch", d: DISC}))),
    ...fleet.filter(boat => boat.at).map(boat => at(
      boat.at,
      svg("path", {class: "boat", d: boat.heading === null ? DISC : BOAT_SHAPE, transform: `rotate(${boat.heading ?? 0})`}),
      svg("text", {y: 25}, fleet.length > 1 ? boat.name : ""),
    )),
    ...corners.map(place => at(place, svg("circle", {class: "corner", r: 7}))),
  );
}

function chooseRegion(index) {
  shown.region = index;
  $("chosen").setAttribute("d", regionPaths[index]?.getAttribute("d") ?? "");
  showRegion(index < 0 ? [] : ["Asking for its numbers…"]);
}

function showRegion(lines) {
  $("card").hidden = !lines.length;
  $("card").textContent = lines.join("\n");
}

// A screen pixel, in the map's units, when the whole lake shows.
function fittingPixel() {
  const map = parts.get("map"), box = $("map").getBoundingClientRect();
  return Math.max(map.width / box.width, map.height / (box.height - BUTTON_PIXELS));
}

function applyView() {
  const map = parts.get("map"), box = $("map").getBoundingClientRect();
  if (!map || !box.width) return;
  if (view.fitted) Object.assign(view, {x: map.width / 2, y: (map.height + BUTTON_PIXELS * fittingPixel()) / 2, pixel: fittingPixel()});
  const [width, height] = [box.width * view.pixel, box.height * view.pixel];
  $("map").setAttribute("viewBox", [view.x - width / 2, view.y - height / 2, width, height].join(" "));
  const regionWidth = Math.sqrt(map.width * map.height / (regionPaths.length || 1));
  $("regions").setAttribute("stroke-width", Math.min(0.8 * view.pixel, regionWidth / 40).toPrecision(1));
  $("hatch").setAttribute("patternTransform", `rotate(45) scale(${view.pixel})`);
  const least = 50 * view.pixel / map.scale, power = 10 ** Math.floor(Math.log10(least));
  const metres = [1, 2, 5, 10].map(factor => factor * power).find(length => length >= least);
  $("scale").style.width = `${metres * map.scale / view.pixel}px`;
  $("scale-label").textContent = metres < 1000 ? `${+metres.toPrecision(1)} m` : `${metres / 1000} km`;
  drawSymbols();
}

// From a point of the screen to the map's units.
function onMap([x, y]) {
  const box = $("map").getBoundingClientRect();
  return [view.x + (x - box.x - box.width / 2) * view.pixel, view.y + (y - box.y - box.height / 2) * view.pixel];
}

// Zooms by `factor`, and brings what lay at the screen's point `from` to `to`. Without them, the middle stays.
function moveView(factor, from, to = from) {
  const map = parts.get("map"), within = (value, low, high) => Math.min(Math.max(value, low), high);
  if (!map) return;
  const held = from && onMap(from);
  view.pixel = within(view.pixel / factor, fittingPixel() / MOST_ZOOM, 4 * fittingPixel());
  if (held) {
    const [x, y] = onMap(to);
    view.x = within(view.x + held[0] - x, 0, map.width);
    view.y = within(view.y + held[1] - y, 0, map.height);
  }
  view.fitted = false;
  applyView();
}

// One finger pans, two zoom, and a touch that hardly moves calls `onTouch` with its place and its region's index.
function watchGestures(onTouch) {
  const fingers = new Map(), map = $("map"), place = event => [event.clientX, event.clientY];
  const middle = () => [0, 1].map(axis => [...fingers.values()].reduce((sum, each) => sum + each[axis], 0) / fingers.size);
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const spread = () => fingers.size > 1 ? Math.max(apart(...fingers.values()), 1) : 1;
  let touch = null;
  map.onpointerdown = event => {
    if (event.button) return;
    touch = fingers.size ? null : {start: place(event), region: regionPaths.indexOf(event.target)};
    fingers.set(event.pointerId, place(event));
    map.setPointerCapture(event.pointerId);
  };
  map.onpointermove = event => {
    if (!fingers.has(event.pointerId) || (touch && apart(touch.start, place(event)) < TOUCH_PIXELS)) return;
    const [from, before] = [middle(), spread()];
    touch = null;
    fingers.set(event.pointerId, place(event));
    moveView(spread() / before, from, middle());
  };
  map.onpointerup = map.onpointercancel = event => {
    if (fingers.delete(event.pointerId) && touch && event.type === "pointerup") onTouch(onMap(touch.start), touch.region);
    touch = null;
  };
  map.addEventListener("wheel", event => {
    event.preventDefault();
    moveView(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), place(event));
  }, {passive: false});
  $("zoom-in").onclick = () => moveView(1.6);
  $("zoom-out").onclick = () => moveView(1 / 1.6);
  $("zoom-fit").onclick = () => {
    view.fitted = true;
    applyView();
  };
  new ResizeObserver(applyView).observe($("chart"));
}
