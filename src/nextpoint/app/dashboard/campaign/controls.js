// The choice of output, axes and tool, and a slider for each parameter that is off the plot.

import { button, fillIfChanged, h, labelled, quiet, select, setText } from "../lib/dom.js";
import { position } from "../lib/format.js";
import { may } from "../lib/session.js";
import { scaleOf } from "../plots/scales.js";
import { TOOLS } from "./tools.js";

const NOTCHES = 200;

function choosers({ outputs, parameters }, view) {
  const names = parameters.map(({ name }) => name);
  const [x, y] = [view.x.name, view.y?.name ?? ""];
  const chooser = (label, options, chosen, choices) =>
    labelled(
      label,
      select(options, chosen, {
        "data-key": label,
        onchange: (event) => view.choose(choices(event.target.value)),
      }),
    );
  const tick = (label, choice) => {
    const onchange = (event) => view.choose({ [choice]: event.target.checked });
    return labelled(
      label,
      h("input", { type: "checkbox", checked: view.choices[choice], onchange }),
    );
  };
  return [
    outputs.length > 1 &&
      chooser(
        "Output",
        outputs.map(({ name }) => name),
        view.output.name,
        (output) => ({ output }),
      ),
    names.length > 1 && chooser("Across", names, x, (name) => ({ x: name, y: name === y ? x : y })),
    names.length > 1 &&
      chooser("Up", [...names.filter((name) => name !== x), ["", "(the output)"]], y, (name) => ({
        x,
        y: name,
      })),
    tick("Log scale", "isLog"),
    tick("Points", "showsPoints"),
  ];
}

/** Returns its element, and a function that shows a value. */
function slider(parameter, view) {
  const { name } = parameter;
  const scale = scaleOf(parameter);
  if (!scale.isNumeric) {
    const menu = select(scale.levels, null, { onchange: () => view.pin([[name, menu.value]]) });
    return [labelled(name, menu), (value) => (menu.value = value)];
  }
  const [low, high] = scale.range;
  const valueAt = (notch) =>
    scale.isCoarse ? scale.levels[notch] : scale.valueAt(low + ((high - low) * notch) / NOTCHES);
  const notchOf = (value) =>
    scale.isCoarse
      ? scale.levels.indexOf(value)
      : (NOTCHES * (scale.place(value) - low)) / (high - low);
  const max = scale.isCoarse ? scale.levels.length - 1 : NOTCHES;
  const knob = h("input", {
    type: "range",
    max,
    oninput: () => view.pin([[name, valueAt(knob.valueAsNumber)]]),
  });
  const [element, text] = [labelled(name, knob), h("span", { class: "value" })];
  element.append(text);
  const show = (value) => {
    if (valueAt(knob.valueAsNumber) !== value) knob.value = notchOf(value);
    setText(text, (knob.ariaValueText = position(value, parameter)));
  };
  return [element, show];
}

export function makeControls(feed, view) {
  const [plotted, held, resets] = ["", "sliders", ""].map((kind) =>
    h("div", { class: `group ${kind}` }),
  );
  const hint = quiet("");
  const radios = TOOLS.map(([tool]) =>
    h("input", { type: "radio", name: "tool", onchange: () => view.set({ tool }) }),
  );
  const tools = h(
    "div",
    { class: "choices", role: "radiogroup", "aria-label": "Tool" },
    TOOLS.map(([, label], index) => labelled(label, radios[index])),
  );
  const offered = may("owner") && tools;
  let shows = [];

  function draw() {
    const { campaign } = feed;
    const { outputs, parameters } = campaign;
    fillIfChanged(plotted, [outputs, parameters, view.output.name, view.x.name, view.y?.name], () =>
      choosers(campaign, view),
    );

    const sliding = view.held.map(([name]) => parameters.find((each) => each.name === name));
    fillIfChanged(held, sliding, () => {
      const sliders = sliding.map((parameter) => slider(parameter, view));
      shows = sliders.map(([, show]) => show);
      return sliders.map(([element]) => element);
    });
    view.held.forEach(([, value], index) => shows[index](value));

    const isPinned = view.choices.pinned.length > 0 && sliding.length > 0;
    const hasBest = view.best !== undefined;
    fillIfChanged(resets, [isPinned, hasBest, !view.zoom], () => [
      isPinned &&
        button(hasBest ? "Follow the best" : "Reset the slice", () => view.choose({ pinned: [] })),
      view.zoom && button("Show all", () => view.set({ zoom: null })),
    ]);

    const chosen = TOOLS.findIndex(([tool]) => tool === view.tool);
    radios[chosen].checked = true;
    setText(hint, TOOLS[chosen][2]);
  }

  return { element: h("div", { class: "controls" }, plotted, resets, hint, offered, held), draw };
}
