// One campaign, live.

import { makeControls } from "../campaign/controls.js";
import { Feed } from "../campaign/feed.js";
import { makeHeading } from "../campaign/heading.js";
import { makeMaps } from "../campaign/maps.js";
import { Model } from "../campaign/model.js";
import { makePlans } from "../campaign/plans.js";
import { makeProgress } from "../campaign/progress.js";
import { makeRecord } from "../campaign/record.js";
import { makeSensitivity } from "../campaign/sensitivity.js";
import { View } from "../campaign/view.js";
import { fillIfChanged, h, setText } from "../lib/dom.js";
import { oncePerFrame } from "../lib/pace.js";
import { RESTYLED, palette } from "../lib/theme.js";
import { Line } from "../plots/planes.js";
import { loadPlotly } from "../plots/plotly.js";

export function campaignPage(name, signal) {
  const redraw = oncePerFrame(draw);
  const feed = new Feed(name, signal, follow);
  const view = new View(name, () => {
    follow();
    if (record.isBehind()) feed.hurry();
    model.hurry();
  });
  const model = new Model(feed, view, signal, redraw);

  const heading = makeHeading(feed);
  const record = makeRecord(feed, view, redraw);
  const sensitivity = makeSensitivity(feed, view, signal, redraw);
  const parts = [
    makeControls(feed, view),
    makeMaps(feed, view, model),
    makePlans(feed),
    record,
    makeProgress(feed, view, model),
    sensitivity,
  ];
  const [controls, maps, plans, , progress] = parts.map((part) => part.element);
  const warnings = h("div", { class: "warnings" });
  const board = h(
    "div",
    { class: "board", hidden: true },
    controls,
    maps,
    h("div", { class: "side" }, plans, record.element),
    progress,
    sensitivity.element,
    warnings,
  );
  const placeholder = h("p", { class: "quiet waiting" }, "Loading…");

  feed.afterPoll = async () => {
    if (!window.Plotly) await loadPlotly().then(redraw, () => {});
    await record.refresh();
  };

  function follow() {
    if (feed.campaign) {
      view.follow(feed);
      model.turnTo(feed.campaign, view);
    }
    redraw();
  }

  function draw() {
    if (signal.aborted) return;
    heading.draw();
    board.hidden = feed.isMissing || !view.plane || !window.Plotly;
    placeholder.hidden = !board.hidden;
    setText(placeholder, feed.isMissing ? `There is no campaign “${name}”.` : "Loading…");
    if (board.hidden) return;
    board.classList.toggle("of-curves", view.plane instanceof Line);
    board.dataset.tool = view.tool;
    fillIfChanged(warnings, feed.campaign.warnings, () =>
      feed.campaign.warnings.map((text) => h("p", {}, `Note: ${text}.`)),
    );
    const colours = palette();
    for (const part of parts) part.draw(colours);
  }

  const sizes = new ResizeObserver(redraw);
  for (const element of maps) sizes.observe(element);
  addEventListener(RESTYLED, redraw, { signal });
  signal.onabort = () => {
    sizes.disconnect();
    for (const element of board.querySelectorAll(".js-plotly-plot")) Plotly.purge(element);
  };
  return { title: name, heading: heading.element, content: [placeholder, board] };
}
