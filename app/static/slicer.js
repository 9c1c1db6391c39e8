// Controls that step through a volume.

import { h } from "./dom.js";
import { field, tabs } from "./forms.js";

/** `view()` gives the chosen axis and slice of a volume of this shape, or of another in proportion. */
export function slicer(shape, onchange) {
  if (shape.length < 3) return { element: null, view: () => ({}) };
  let axis = "z";
  const sideOf = (sides) => sides["zyx".indexOf(axis)];
  const position = h("output");
  const slider = h("input", { type: "range", min: 0, "aria-label": "Slice", oninput: moved });

  function reset() {
    slider.max = sideOf(shape) - 1;
    slider.value = Math.floor(sideOf(shape) / 2);
    position.value = `${slider.value} of 0–${slider.max}`;
  }

  function moved() {
    position.value = `${slider.value} of 0–${slider.max}`;
    onchange();
  }

  function turn(chosen) {
    axis = chosen;
    reset();
    onchange();
  }

  reset();
  const axes = tabs(
    "Cut across",
    [..."zyx"].map((name) => [name, name]),
    axis,
    turn,
  );
  return {
    element: h("div", { class: "row slicer" }, axes, field("Slice", slider), position),
    view: (sides = shape) =>
      sides.length < 3 ? {} : { axis, index: Math.floor((slider.value * sideOf(sides)) / sideOf(shape)) },
  };
}
