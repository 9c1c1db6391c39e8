// Brush strokes over the preview, by pointer or by keyboard.

import { h, hint } from "./dom.js";
import { PHASE_COLOURS } from "./format.js";
import { field, select } from "./forms.js";

const CANVAS_SIDE = 1400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Adds to `strokes`, whose points are in pixels of an image of this shape. */
export function painter([height, width], strokes) {
  const scale = CANVAS_SIDE / Math.max(width, height);
  const canvas = h("canvas", {
    width: Math.max(1, Math.round(width * scale)),
    height: Math.max(1, Math.round(height * scale)),
    tabindex: 0,
    role: "application",
    "aria-label": "Painting area. Arrow keys move the brush, and Space paints.",
    hidden: true,
  });
  const phase = select(
    null,
    PHASE_COLOURS.map((_, index) => [index, `Phase ${index + 1}`]),
    0,
    { onchange: draw },
  );
  const brush = h("input", { type: "range", min: 1, max: 12, value: 4, oninput: draw });
  const radius = () => Math.max(1, (brush.value * Math.max(width, height)) / 700);
  const inside = ([x, y]) => [Math.min(Math.max(x, 0), width - 1), Math.min(Math.max(y, 0), height - 1)];
  let cursor = [width / 2, height / 2];
  let current = null;

  function trace(context, points, lineWidth, colour) {
    Object.assign(context, { lineWidth, strokeStyle: colour, lineCap: "round", lineJoin: "round" });
    context.beginPath();
    for (const [x, y] of [points[0], ...points]) context.lineTo(x + 0.5, y + 0.5);
    context.stroke();
  }

  function draw() {
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(scale, scale);
    const marks = [...strokes];
    if (canvas.matches(":focus-visible"))
      marks.push({ phase: phase.value, radius: radius(), points: [cursor] });
    for (const mark of marks) {
      trace(context, mark.points, 2 * mark.radius + 4 / scale, "#fff");
      trace(context, mark.points, 2 * mark.radius, PHASE_COLOURS[mark.phase]);
    }
  }

  function begin(point) {
    const stroke = { phase: Number(phase.value), radius: radius(), points: [point] };
    strokes.push(stroke);
    draw();
    return stroke;
  }

  function pointOf(event) {
    const box = canvas.getBoundingClientRect();
    const [across, down] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return inside([Math.floor(across * width), Math.floor(down * height)]);
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    current = begin(pointOf(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!current) return;
    current.points.push(pointOf(event));
    draw();
  });
  canvas.addEventListener("lostpointercapture", () => (current = null));
  canvas.addEventListener("keydown", (event) => {
    const step = radius() * (event.shiftKey ? 8 : 1);
    if (event.key in ARROWS)
      cursor = inside(cursor.map((value, axis) => value + ARROWS[event.key][axis] * step));
    else if (event.key === " ") begin(cursor);
    else if (/^[1-8]$/.test(event.key)) phase.value = event.key - 1;
    else return;
    event.preventDefault();
    draw();
  });
  for (const type of ["focus", "blur"]) canvas.addEventListener(type, draw);

  function forget(count) {
    strokes.splice(-count);
    draw();
  }

  const controls = [
    hint(
      "Paint a few strokes on each phase, also along its edges and on small features. With the keyboard: arrows move, Space paints, 1 to 8 choose the phase.",
    ),
    h(
      "div",
      { class: "fields" },
      field("Paint", phase),
      field("Brush", brush),
      h("button", { type: "button", onclick: () => forget(1) }, "Undo"),
      h("button", { type: "button", onclick: () => forget(strokes.length) }, "Clear"),
    ),
  ];
  draw();
  return { canvas, controls };
}
