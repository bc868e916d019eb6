// Which parameters matter: the latest Sobol indices of the chosen output, and studies under way.

import { bar, button, fillIfChanged, h, quiet, setText } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { tell } from "../lib/notices.js";
import { repeat } from "../lib/pace.js";
import { isLabel } from "./table.js";

const HINT = "Sobol indices give each parameter's share of the output's variance.";

function indexCells({ value, interval: [low, high] }) {
  const whisker = h("i");
  whisker.style.left = `${100 * low}%`;
  whisker.style.width = `${100 * (high - low)}%`;
  const text = `${value.toFixed(2)} (${low.toFixed(2)} to ${high.toFixed(2)})`;
  return [h("div", { class: "meter" }, bar(value), whisker), h("span", { class: "value" }, text)];
}

function indexRows({ indices, warnings }) {
  const heads = ["Alone (first order)", "With interactions (total)"];
  return [
    [h("span"), ...heads.map((text) => h("span", { class: "head" }, text))],
    ...indices.map(({ parameter, first_order, total }) => [
      h("span", { class: "name" }, parameter),
      ...indexCells(first_order),
      ...indexCells(total),
    ]),
    ...warnings.map((text) => quiet(`Note: ${text}.`)),
  ];
}

function origin({ request, result }) {
  const given = Object.keys(request.inputs);
  const inputs = given.length ? `given distributions of ${given.join(", ")}` : "the whole ranges";
  return `From ${count(result.measurements, "measurement")}, over ${inputs}, with 95% intervals`;
}

export function makeSensitivity(feed, view, signal, onChange) {
  const finished = new Map();
  let studies = [];
  const hurry = repeat(refresh, { least: 1500, patience: 5, signal, onError: () => {} });

  const [title, note] = [h("h2"), h("span", { class: "quiet" })];
  const [rows, jobs] = [h("div", { class: "meters indices" }), h("div", { class: "meters" })];
  const compute = button("Compute", () =>
    change("POST", "/studies/sobol", { output: view.output.name }),
  );

  async function refresh() {
    if (!feed.campaign || feed.isMissing) return;
    const before = JSON.stringify(studies);
    const latest = (await feed.call("GET", "/studies", { seconds: 20 })).studies;
    for (const { id, kind, state } of latest) {
      if (kind === "sobol" && state === "done" && !finished.has(id)) {
        finished.set(id, await feed.call("GET", `/studies/${id}`));
      }
    }
    studies = latest;
    if (JSON.stringify(studies) !== before) onChange();
  }

  function change(method, rest, json) {
    feed.call(method, rest, { json }).then(hurry, (error) => tell(error.message, "problem"));
  }

  function jobRows() {
    const running = studies.filter(({ state }) => state === "running");
    const rows = running.map(({ id, kind, progress }) => [
      h("span", { class: "name" }, `${kind} ${percent(progress)}`),
      h("div", { class: "meter" }, bar(progress)),
      button("Cancel", () => change("DELETE", `/studies/${id}`), { "data-key": `study ${id}` }),
    ]);
    const last = studies.find(({ kind }) => kind === "sobol");
    return [...rows, last?.error ? quiet(`The latest attempt gave no result: ${last.error}.`) : null];
  }

  function draw() {
    const { output } = view;
    const shown = studies
      .map(({ id }) => finished.get(id))
      .find((study) => study?.result.output === output.name);
    element.hidden = isLabel(output) || feed.campaign.parameters.length < 2;
    compute.disabled = !feed.table.length;
    setText(title, `Sensitivity of ${output.name}`);
    setText(note, shown ? origin(shown) : HINT);
    fillIfChanged(rows, [shown?.id], () => (shown ? indexRows(shown.result) : []));
    fillIfChanged(jobs, studies, jobRows);
  }

  const element = h(
    "section",
    { class: "card sensitivity", "aria-label": "Sensitivity" },
    h("header", {}, title, note, compute),
    rows,
    jobs,
  );
  return { element, draw };
}
