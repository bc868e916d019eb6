// A campaign's name and status, and what can be done to it as a whole.

import { openConnect } from "../forms/connect.js";
import { openEditor } from "../forms/edit.js";
import { openExport, openImport } from "../forms/files.js";
import { button, fillIfChanged, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { may } from "../lib/session.js";

export function statusBadge({ status }) {
  return h("span", { class: `badge ${status}` }, status);
}

function tally({ measurements, excluded, stop, reason }) {
  const done = stop.measurements
    ? `${count(measurements)} of ${count(stop.measurements, "measurement")}`
    : count(measurements, "measurement");
  return [done, excluded && `${count(excluded)} excluded`, reason].filter(Boolean).join(" · ");
}

function actions(feed, status) {
  const [label, next] = status === "paused" ? ["Resume", "running"] : ["Pause", "paused"];
  const toggle = () => feed.steer(`The campaign is ${next}.`, "PATCH", "", { status: next });
  return [
    may("owner") &&
      status !== "finished" &&
      button(label, toggle, { class: "primary", "data-key": "pause" }),
    may("owner") && button("Edit", () => openEditor(feed)),
    may("instrument") && button("Import", () => openImport(feed)),
    button("Export", () => openExport(feed)),
    may("instrument") && button("Connect", () => openConnect(feed)),
  ];
}

export function makeHeading(feed) {
  const [state, buttons] = [h("div", { class: "state" }), h("div", { class: "actions" })];

  function draw() {
    const campaign = feed.isMissing ? null : feed.campaign;
    const text = campaign && tally(campaign);
    fillIfChanged(
      state,
      [campaign?.status, text],
      () => campaign && [statusBadge(campaign), h("span", {}, text)],
    );
    fillIfChanged(buttons, [campaign?.status], () => campaign && actions(feed, campaign.status));
  }

  return { element: [h("h1", {}, feed.name), state, buttons], draw };
}
