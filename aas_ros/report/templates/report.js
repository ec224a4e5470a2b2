const tip = document.getElementById("tip");
document.body.classList.add("scripted"); // without scripts, as in a mail preview, every table stays open

function pointAt(map, event) {
  const region = event.target.closest("[data-tip]");
  map.querySelector(".pointed").setAttribute("d", region ? region.getAttribute("d") : "");
  tip.hidden = !region;
  if (!region) return;
  tip.textContent = region.dataset.tip;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

for (const map of document.querySelectorAll(".map.regions")) {
  for (const type of ["mousemove", "mouseleave", "click"]) map.addEventListener(type, (event) => pointAt(map, event));
}
addEventListener("scroll", () => (tip.hidden = true));

for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    button.closest("section").querySelector("table").classList.add("open");
    button.remove();
  });
}
