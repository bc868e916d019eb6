// One measurement's record, with its spectra and images.

import { campaignPath } from "../lib/api.js";
import { button, card, fillIfChanged, h, labelled, quiet } from "../lib/dom.js";
import { amount, duration, moment, number, position, shortened } from "../lib/format.js";
import { may } from "../lib/session.js";
import { arrayChart } from "../plots/charts.js";
import { Chart } from "../plots/chart.js";

// A larger array is a download: as JSON, it would be real work for the server.
const MOST_NUMBERS = 100_000;

const isDrawable = (shape) =>
  [1, 2].includes(shape.length) && shape.reduce((a, b) => a * b) <= MOST_NUMBERS;

function facts(row, { parameters, outputs }) {
  const stds = new Map(Object.entries(row.std));
  const reading = (output) => {
    const [value, std] = [row.outputs[output.name], stds.get(output.name)];
    return std === undefined
      ? amount(value, output)
      : `${number(value)} ± ${amount(std, output, 2)}`;
  };
  const pairs = [
    ...outputs.map((each) => [each.name, h("strong", {}, reading(each))]),
    ...parameters.map((each) => [each.name, position(row.parameters[each.name], each)]),
    ["time", moment(row.time)],
    ...(row.seconds === null ? [] : [["took", duration(row.seconds)]]),
    ...Object.entries(row.metadata).map(([name, value]) => [
      name,
      shortened(typeof value === "string" ? value : JSON.stringify(value), 300),
    ]),
  ];
  return h(
    "dl",
    {},
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

function actions(row, feed, view) {
  const exclude = () =>
    feed.steer(
      `Measurement ${row.id} is ${row.excluded ? "back in" : "out of"} the model.`,
      "PATCH",
      `/measurements/${row.id}`,
      { excluded: !row.excluded },
    );
  const slice = () => view.pin(view.held.map(([name]) => [name, row.parameters[name]]));
  const downloads = Object.keys(row.arrays ?? {}).map((name) => {
    const href = campaignPath(feed.name, `${arrayRoute(row, name)}?format=npy`);
    return h("a", { href, download: `${name}-${row.id}.npy` }, `${name}.npy`);
  });
  return h(
    "div",
    { class: "group" },
    row.failed && h("span", { class: "badge failed" }, "failed"),
    row.excluded && h("span", { class: "badge" }, "excluded"),
    // The latest measurement can change under the pointer, so only a chosen one can be excluded.
    view.selected !== null &&
      may("owner") &&
      button(row.excluded ? "Include" : "Exclude", exclude, { "data-key": "exclude" }),
    view.held.length > 0 && button("Slice through it", slice),
    downloads,
  );
}

function arrayRoute(row, name) {
  return `/measurements/${row.id}/arrays/${encodeURIComponent(name)}`;
}

export function makeRecord(feed, view, onChange) {
  const [details, arrays] = [h("div"), h("div", { class: "arrays" })];
  const chooser = h("input", { type: "number", min: 1, placeholder: "latest", onchange: choose });
  const latest = button("Latest", () => view.set({ selected: null }));
  const element = card(
    "Measurement",
    h("div", { class: "group" }, labelled("No.", chooser), latest),
    h("div", { class: "scroll" }, details, arrays),
  );
  element.classList.add("record");
  let [shown, row, traces, charts] = ["", null, [], []];

  function choose() {
    view.set({
      selected: Math.min(Math.max(Math.round(chooser.valueAsNumber), 1), feed.table.length) || null,
    });
  }

  const wantedId = () => Math.min(view.selected ?? Infinity, feed.table.length);

  async function refresh() {
    const id = wantedId();
    const wanted = [
      feed.campaign.created,
      id,
      feed.table.excluded[id - 1],
      view.output && feed.table.column(view.output.name)?.[id - 1],
    ].join();
    if (wanted === shown || feed.isLoading) return;
    const found = id ? await feed.call("GET", `/measurements/${id}`) : null;
    const loaded = [];
    for (const [name, shape] of Object.entries(found?.arrays ?? {})) {
      if (isDrawable(shape))
        loaded.push({ name, ...(await feed.call("GET", arrayRoute(found, name))) });
    }
    [shown, row, traces] = [wanted, found, loaded];
    onChange();
  }

  function draw(colours) {
    if (document.activeElement !== chooser) chooser.value = view.selected ?? "";
    chooser.placeholder = feed.table.length || "";
    latest.hidden = view.selected === null;
    fillIfChanged(details, [row, view.selected, view.held.length, feed.isLoading], () =>
      row
        ? [facts(row, feed.campaign), actions(row, feed, view)]
        : quiet(feed.isLoading || feed.table.length ? "Loading…" : "None yet."),
    );
    fillIfChanged(arrays, traces.length, () =>
      (charts = traces.map(() => new Chart())).map((chart) => chart.element),
    );
    traces.forEach((trace, index) =>
      charts[index].draw([trace, view.choices.isLog], colours, () =>
        arrayChart(trace, view.choices.isLog, colours),
      ),
    );
  }

  return { element, draw, refresh, isBehind: () => wantedId() !== (row?.id ?? 0) };
}
