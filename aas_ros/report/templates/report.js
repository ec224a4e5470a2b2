const tip = document.getElementById("tip");

function pointAt(map, event) {
  const region = event.target.closest("[data-result]");
  map.querySelector(".pointed").setAttribute("d", region ? region.getAttribute("d") : "");
  tip.hidden = !region;
  if (!region) return;
  const { limit, unit, interval } = map.closest("article").dataset;
  const [verdict, probability, mean, low, high] = region.dataset.result.split("|");
  const name = region.dataset.name.replace(/^\d+$/, "Region $&");
  const figures = `Mean ${mean} ${unit}\n${interval} interval: ${low} to ${high}\nProbability ${limit}: ${probability}`;
  tip.textContent = `${name}: ${verdict}\n${mean === "–" ? "Too few readings for an estimate" : figures}`;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

for (const map of document.querySelectorAll(".verdicts")) {
  for (const type of ["mousemove", "mouseleave", "click"]) map.addEventListener(type, (event) => pointAt(map, event));
}
addEventListener("scroll", () => (tip.hidden = true));

for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    button.closest("section").querySelector("table").classList.add("open");
    button.remove();
  });
}
