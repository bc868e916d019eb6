// Editing a running campaign's bounds and limits.

import { h, labelled, quiet, select } from "../lib/dom.js";
import { title } from "../lib/format.js";
import { openDialog } from "../lib/notices.js";
import { isCategory } from "../plots/scales.js";
import { form, input, numberIn, textIn } from "./form.js";
import { limitFields } from "./rows.js";

function boundsRow(parameter, index, frozen) {
  const place = `parameters[${index}]`;
  const [min, max] = ["min", "max"].map((end) => input(`${place}.${end}`, parameter[end]));
  const isLabel = isCategory(parameter);
  const heldAt = new Map(Object.entries(frozen)).get(parameter.name);
  const held = isLabel
    ? select([["", "free"], ...parameter.values], heldAt ?? "")
    : input(undefined, heldAt, { placeholder: "free" });
  const hasBounds = "min" in parameter;
  const element = h(
    "div",
    { class: "row", role: "group", "aria-label": parameter.name, "data-place": place },
    h("strong", {}, title(parameter)),
    hasBounds && [labelled("Min", min), labelled("Max", max)],
    parameter.controlled && labelled("Freeze at", held),
  );
  return {
    element,
    parameter: () =>
      hasBounds ? { ...parameter, min: numberIn(min), max: numberIn(max) } : parameter,
    frozen: () => [parameter.name, isLabel ? textIn(held) : numberIn(held)],
  };
}

export function openEditor(feed) {
  const { parameters, frozen } = feed.campaign;
  const rows = parameters.map((parameter, index) => boundsRow(parameter, index, frozen));
  const limits = limitFields(feed.campaign);
  const read = () => ({
    parameters: rows.map((row) => row.parameter()),
    frozen: Object.fromEntries(rows.map((row) => row.frozen())),
    ...limits.read(),
  });
  const before = read();

  async function save() {
    // What was left alone is not sent, so that it cannot undo someone else's edit.
    const isChanged = ([field, value]) => JSON.stringify(value) !== JSON.stringify(before[field]);
    await feed.change("PATCH", "", {
      json: Object.fromEntries(Object.entries(read()).filter(isChanged)),
    });
  }

  const note = quiet("All measurements are kept, and go on teaching the model.");
  openDialog("Edit", (close) =>
    form("Save", () => save().then(close), [rows.map((row) => row.element), limits.element, note]),
  );
}
