// The rows of a definition's form. Each has an element, and reads itself as JSON.

import { button, h, labelled, select } from "../lib/dom.js";
import { isCategory } from "../plots/scales.js";
import { asNumber, input, itemsIn, numberIn, textIn } from "./form.js";

const TYPES = ["continuous", "integer", "discrete", "categorical", "fidelity"];
const GOALS = [
  ["map", "map it everywhere"],
  "maximize",
  "minimize",
  ["target", "reach a value"],
  ["level", "trace a contour"],
  ["none", "only record it"],
];

export function parameterRow() {
  const type = select(TYPES, "continuous", { "data-place": ".type", onchange: showFields });
  const scale = select(["linear", "log"], "linear", { "data-place": ".scale" });
  const [name, unit, min, max, step, speed] = ["name", "unit", "min", "max", "step", "speed"].map(
    (field) => input(`.${field}`),
  );
  const values = input(".values", "", { placeholder: "separated by commas", class: "wide" });
  const range = [labelled("Min", min), labelled("Max", max), labelled("Step", step)];
  const list = labelled("Values", values);
  const numeric = [labelled("Scale", scale), labelled("Speed per second", speed)];
  const costs = input(".costs", "", { placeholder: "cheapest first" });
  const prices = labelled("Costs", costs);
  const hasLabels = () => isCategory({ type: type.value });
  const isListed = () => hasLabels() || type.value === "discrete";

  function showFields() {
    for (const field of range) field.hidden = isListed();
    for (const field of numeric) field.hidden = hasLabels();
    prices.hidden = type.value !== "fidelity";
    list.hidden = !isListed();
  }

  function read() {
    const common = { name: textIn(name), type: type.value, unit: textIn(unit) };
    if (type.value === "fidelity") common.costs = itemsIn(costs, ",").map(asNumber);
    if (hasLabels()) return { ...common, values: itemsIn(values, ",") };
    const extent = isListed()
      ? { values: itemsIn(values, ",").map(asNumber) }
      : { min: numberIn(min), max: numberIn(max), step: numberIn(step) };
    return { ...common, ...extent, scale: scale.value, speed: numberIn(speed) };
  }

  showFields();
  const fields = [
    labelled("Name", name),
    labelled("Type", type),
    ...range,
    list,
    prices,
    labelled("Unit", unit),
    ...numeric,
  ];
  return { fields, read };
}

export function outputRow() {
  const [name, unit, value] = [input(".name"), input(".unit"), input(".value")];
  const [min, max] = [input(".require.min"), input(".require.max")];
  const aim = labelled("Value", value);
  const showValue = () => (aim.hidden = !["target", "level"].includes(goal.value));
  const goal = select(GOALS, "map", { "data-place": ".goal", onchange: showValue });
  showValue();

  function read() {
    const ends = { min: numberIn(min), max: numberIn(max) };
    return {
      name: textIn(name),
      goal: goal.value,
      value: aim.hidden ? undefined : numberIn(value),
      require: Object.values(ends).some((end) => end !== undefined) ? ends : undefined,
      unit: textIn(unit),
    };
  }

  const limits = [labelled("At least", min), labelled("At most", max)];
  return {
    fields: [labelled("Name", name), labelled("Goal", goal), aim, ...limits, labelled("Unit", unit)],
    read,
  };
}

/** A list that can grow and shrink, whose fields keep the places that the server knows them by. */
export function rowList(noun, makeRow, initialCount) {
  const place = `${noun.toLowerCase()}s`;
  const rows = new Map();
  const add = button(`Add ${noun.toLowerCase()}`, () => addRow().querySelector("input").focus());
  const element = h("fieldset", { "data-place": place }, h("legend", {}, `${noun}s`), add);

  function renumber() {
    for (const [index, row] of [...rows.keys()].entries()) {
      row.dataset.place = `${place}[${index}]`;
      row.ariaLabel = `${noun} ${index + 1}`;
      for (const control of row.querySelectorAll("[data-place]")) {
        control.dataset.place = control.dataset.place.replace(/^[^.]*/, row.dataset.place);
      }
    }
  }

  function addRow() {
    const { fields, read } = makeRow();
    const remove = () => {
      rows.delete(row);
      row.remove();
      renumber();
      add.focus();
    };
    const row = h("div", { class: "row", role: "group" }, fields, button("Remove", remove));
    rows.set(row, read);
    add.before(row);
    renumber();
    return row;
  }

  Array.from({ length: initialCount }, addRow);
  return { element, read: () => [...rows.values()].map((read) => read()) };
}

/** The constraints and the number of measurements to stop at. Other rules of `stop` are kept. */
export function limitFields({ constraints = [], stop = {} } = {}) {
  const lines = h("textarea", {
    value: constraints.join("\n"),
    rows: 2,
    placeholder: "x + 0.1 * y <= 30",
    spellcheck: false,
    "data-place": "constraints",
  });
  const most = input("stop.measurements", stop.measurements, { placeholder: "never" });
  return {
    element: [
      labelled("Constraints, one on a line", lines),
      labelled("Stop at this many measurements", most),
    ],
    read: () => ({
      constraints: itemsIn(lines, "\n"),
      stop: { ...stop, measurements: numberIn(most) },
    }),
  };
}
