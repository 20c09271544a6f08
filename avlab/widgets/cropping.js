// The box is drawn here in the browser, so that it follows the mouse without waiting for the kernel.
const GRIP = 10; // screen pixels within which a corner is grabbed
const SLIP = 4; // screen pixels that a click may move and still be no drag

const clamp = (value, most) => Math.round(Math.min(Math.max(value, 0), most));

function render({ model, el }) {
  el.classList.add("avlab-frame");

  function drawBox() {
    const rect = el.querySelector("rect");
    ["x", "y", "width", "height"].forEach((name, i) => rect?.setAttribute(name, Math.max(model.get("box")[i], 0)));
    rect?.setAttribute("class", model.get("look"));
  }

  function drawScene() {
    el.innerHTML = model.get("scene");
    drawBox();
  }

  el.onpointerdown = (down) => {
    const svg = el.querySelector("svg");
    if (!svg || down.button !== 0) return;
    const { width, height } = svg.viewBox.baseVal;
    const inPicture = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const start = inPicture(down);
    const [x, y, w, h] = model.get("box");
    const corners = [[x, y], [x + w, y], [x + w, y + h], [x, y + h]];
    const corner = corners.findIndex(([a, b]) => Math.hypot(a - start.x, b - start.y) * svg.getScreenCTM().a < GRIP);
    const inside = start.x > x && start.x < x + w && start.y > y && start.y < y + h;
    const moving = corner < 0 && inside && w <= width && h <= height && w * h < width * height;
    const anchor = corner < 0 ? [start.x, start.y] : corners[(corner + 2) % 4];

    function boxAt(now) {
      if (moving) return [clamp(x + now.x - start.x, width - w), clamp(y + now.y - start.y, height - h), w, h];
      const [left, right] = [clamp(anchor[0], width), clamp(now.x, width)].sort((a, b) => a - b);
      const [top, bottom] = [clamp(anchor[1], height), clamp(now.y, height)].sort((a, b) => a - b);
      return [left, top, right - left, bottom - top];
    }

    let dragging = false;
    el.setPointerCapture(down.pointerId); // so that a release outside the picture ends the drag too
    el.onlostpointercapture = () => (el.onpointermove = null);
    el.onpointermove = (move) => {
      dragging ||= Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > SLIP;
      const box = boxAt(inPicture(move));
      if (dragging && Math.min(box[2], box[3]) >= 2) {
        model.set("box", box);
        model.save_changes();
      }
    };
  };

  model.on("change:scene", drawScene);
  model.on("change:box", drawBox);
  model.on("change:look", drawBox);
  drawScene();
}

export default { render };
