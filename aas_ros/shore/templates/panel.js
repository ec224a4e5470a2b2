// The words and figures beside the map.

// Changes only what differs, so that a touch is never lost to an element that was replaced under the finger.
function renew(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(child);
    if (old.isEqualNode(child)) return;
    child.childNodes.length && old.cloneNode().isEqualNode(child.cloneNode()) ? renew(old, [...child.childNodes]) : old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function drawPanel() {
  const status = parts.get("status"), fleet = boats(), targets = parts.get("map")?.targets ?? [];
  $("head").className = status?.tone ?? "idle";
  $("title").textContent = status?.title ?? "Connecting";
  $("reason").textContent = status?.reason ?? "";
  $("missing").hidden = !status?.missing.length;
  renew($("missing-list"), (status?.missing ?? []).map(line => html("li", {}, line)));
  $("boats").classList.toggle("fleet", fleet.length > 1);
  renew($("boats"), fleet.map(boat => boatRow(boat, fleet.length > 1)));
  $("mapped").textContent = targets.length > 1 ? shown.target : "";
  $("targets").classList.toggle("several", targets.length > 1);
  renew($("targets"), targets.map(target => targetRow(target, fleet, targets.length > 1)));
  renew($("zone-list"), (parts.get("hazards")?.zones ?? []).map(zoneRow));
}

function boatRow(boat, named) {
  const figures = [[boat.battery, "battery"], [boat.time, "time left"], [boat.home, "from home"]];
  return html(
    "div", {class: "boat-row"},
    named ? html("h2", {}, boat.name, html("span", {}, boat.state)) : "",
    html("div", {class: "figures"}, ...figures.map(([value, label]) => html("p", {}, html("b", {}, value), label))),
    ...boat.troubles.map(trouble => html("p", {class: "trouble"}, trouble)),
  );
}

function targetRow(target, fleet, several) {
  const letters = parts.get(`verdicts/${target.name}`) ?? "";
  const counts = Object.entries(VERDICTS).map(([letter, verdict]) =>
    html("span", {}, html("i", {class: verdict}), html("b", {}, (letters.split(letter).length - 1).toLocaleString("en")), ` ${verdict}`));
  const readings = fleet.map(boat => html(
    "div", {class: "reading"},
    html("p", {}, html("b", {}, boat.readings[target.name] ?? "–"), target.unit, html("small", {}, fleet.length > 1 ? boat.name : "latest reading")),
    trace(parts.get(`trace/${boat.name}/${target.name}`) ?? [], target.limits),
  ));
  const choice = several ? {role: "button", tabindex: 0, "aria-pressed": target.name === shown.target, "data-target": target.name} : {};
  return html(
    "div", {class: "target", ...choice},
    html("h2", {}, target.name, html("span", {}, `flagged if ${target.limit}`)),
    html("p", {class: "counts"}, ...(letters ? counts : [])), ...readings,
  );
}

// The newest value is at the right. A gap in the readings is a gap in the line.
function trace(values, limits) {
  const known = [...values.filter(value => value !== null), ...limits];
  const low = Math.min(...known), span = Math.max(...known) - low;
  const y = value => span ? (88 - 76 * (value - low) / span).toFixed(1) : 50;
  const steps = values.map((value, index) => value === null ? "" :
    `${index && values[index - 1] !== null ? "L" : "M"}${TRACE_POINTS - values.length + index} ${y(value)}h0`);
  return svg(
    "svg", {viewBox: `-1 0 ${TRACE_POINTS + 1} 100`, preserveAspectRatio: "none", role: "img", "aria-label": "The last two minutes, and the limit"},
    svg("path", {class: "limit", d: limits.map(limit => `M0 ${y(limit)}H${TRACE_POINTS}`).join("")}),
    svg("path", {d: steps.join("")}),
  );
}

function zoneRow(zone) {
  const control = zone.removable ? html("button", {"data-zone": zone.name}, "Remove") : html("small", {}, "fixed");
  return html("li", {}, html("i", {class: "key hatched"}), html("span", {}, zone.name), control);
}

function drawStaleness() {
  const stale = staleness();
  document.body.classList.toggle("stale", Boolean(stale));
  $("stale").hidden = !stale;
  $("live").hidden = Boolean(stale) || link.asked === null;
  [$("stale-title").textContent, $("stale-text").textContent] = stale ?? ["", ""];
  document.title = `${stale ? stale[0] : $("title").textContent} · Shore page`;
}
