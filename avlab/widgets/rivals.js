function render({ model, el }) {
  el.classList.add("avlab-rivals");
  el.innerHTML = `<div class="avlab-choices jp-RenderedHTMLCommon">${model.get("choices")}</div>
    <div class="avlab-pair">${model.get("hint")}</div>`;
  const [choices, pair] = el.children;
  const items = [...choices.querySelectorAll("circle, tbody tr")];
  let chosen;

  function choose(place) {
    chosen = place;
    items.forEach((item, number) => {
      item.classList.toggle("chosen", number === place);
      item.classList.toggle("rival", String(number) === items[place].dataset.rival);
    });
    pair.textContent = "Loading…"; // the last pair goes at once, whatever becomes of this one
    model.send(place);
  }

  // Points overlap, so a click chooses the nearest one and not the one on top.
  choices.querySelector("svg")?.addEventListener("click", (click) => {
    const at = new DOMPoint(click.clientX, click.clientY).matrixTransform(click.currentTarget.getScreenCTM().inverse());
    const distances = items.map(({ cx, cy }) => Math.hypot(cx.baseVal.value - at.x, cy.baseVal.value - at.y));
    choose(distances.reduce((best, distance, place) => (distance < distances[best] ? place : best), 0));
  });
  choices.querySelectorAll("tbody tr").forEach((row, place) => {
    row.onclick = () => choose(place);
  });

  model.on("msg:custom", ({ place, html }) => {
    if (place !== chosen) return;
    pair.innerHTML = html;
    const [first, second] = pair.querySelectorAll("audio");
    first?.addEventListener("ended", () => second?.play(), { once: true });
    first?.play();
  });
}

export default { render };
