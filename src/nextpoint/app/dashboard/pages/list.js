// The list of campaigns, kept up to date.

import { UNAUTHORIZED, call } from "../lib/api.js";
import { button, fillIfChanged, h, quiet } from "../lib/dom.js";
import { count, duration, moment } from "../lib/format.js";
import { warn, warnOfRetry } from "../lib/notices.js";
import { repeat } from "../lib/pace.js";
import { may } from "../lib/session.js";
import { statusBadge } from "../campaign/heading.js";

const COLUMNS = [
  "Campaign",
  "Status",
  "Measurements",
  "Instrument time",
  "Parameters",
  "Outputs",
  "Created",
];

function row(campaign) {
  const { name, reason, parameters, outputs, seconds } = campaign;
  const cells = [
    h("a", { href: `#/campaigns/${name}`, "data-key": name }, name),
    [statusBadge(campaign), reason && h("small", {}, reason)],
    count(campaign.measurements),
    duration(seconds.measuring + seconds.moving),
    parameters.length > 5
      ? count(parameters.length, "parameter")
      : parameters.map((each) => each.name).join(", "),
    outputs.map(({ name, goal }) => (goal === "none" ? name : `${goal} ${name}`)).join(", "),
    moment(campaign.created),
  ];
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

function table(campaigns) {
  if (!campaigns.length)
    return quiet(
      may("owner")
        ? "There are no campaigns yet. Make one here, or from a script."
        : "There are no campaigns for this token yet.",
    );
  const head = h(
    "tr",
    {},
    COLUMNS.map((text) => h("th", { scope: "col" }, text)),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, campaigns.toReversed().map(row)));
}

function signOut() {
  call("DELETE", "session").then(
    () => dispatchEvent(new Event(UNAUTHORIZED)),
    (error) => warn(error.message),
  );
}

export function listPage(signal) {
  const list = h("div", { class: "card campaigns" }, quiet("Loading…"));

  async function refresh() {
    const { campaigns } = await call("GET", "campaigns", { seconds: 20 });
    if (signal.aborted) return;
    warn("");
    fillIfChanged(list, campaigns, () => table(campaigns));
  }

  repeat(refresh, { least: 1000, patience: 10, signal, onError: warnOfRetry });
  const create =
    may("owner") && h("a", { href: "#/new", class: "button primary" }, "New campaign");
  const top = h("header", {}, h("h1", {}, "Campaigns"), button("Sign out", signOut), create);
  return { title: "Campaigns", content: h("div", { class: "page" }, top, list) };
}
