// A small line chart.

import { svg } from "./dom.js";
import { number } from "./format.js";

const [WIDTH, HEIGHT] = [560, 300];
const [LEFT, RIGHT, TOP, BOTTOM] = [58, 14, 10, 44];

/** Round ticks from 0 to at least `largest`. */
function ticksTo(largest) {
  const power = 10 ** Math.floor(Math.log10((largest || 1) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (largest || 1) / (factor * power) <= 6);
  return Array.from({ length: Math.ceil((largest || 1) / step) + 1 }, (_, index) => index * step);
}

/** Each line is {className, points: [[x, y], ...]}. */
export function chart(lines, xLabel, yLabel) {
  const [xTicks, yTicks] = [0, 1].map((axis) =>
    ticksTo(Math.max(0, ...lines.flatMap((line) => line.points.map((point) => point[axis])))),
  );
  const x = (value) => LEFT + (value / xTicks.at(-1)) * (WIDTH - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - (value / yTicks.at(-1)) * (HEIGHT - TOP - BOTTOM);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `${yLabel} against ${xLabel}`,
    },
    yTicks.map((tick) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(tick), y2: y(tick) }),
      label(number(tick), { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    xTicks.map((tick) => label(number(tick), { x: x(tick), y: HEIGHT - BOTTOM + 18 })),
    label(xLabel, { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4 }),
    label(yLabel, { transform: `translate(12 ${(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)` }),
    lines.map(({ className, points }) =>
      svg("polyline", { class: className, points: points.map(([px, py]) => `${x(px)},${y(py)}`).join(" ") }),
    ),
  );
}
