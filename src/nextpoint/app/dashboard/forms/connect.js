// The lines that connect an instrument, ready to paste.

import { campaignPath } from "../lib/api.js";
import { button, h, quiet } from "../lib/dom.js";
import { openDialog, tell } from "../lib/notices.js";

// JSON's strings are Python's too.
const quoted = JSON.stringify;
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The parts of a result that the instrument has to fill in, each with a placeholder. */
function blanks({ parameters, outputs }) {
  const arrays = new Set(outputs.flatMap(({ reduce }) => reduce?.array ?? []));
  const parts = {
    outputs: outputs.filter(({ reduce }) => !reduce).map(({ name }) => [name, "0.0"]),
    parameters: parameters
      .filter((each) => !each.controlled)
      .map((each) => [each.name, quoted(each.min ?? each.values[0])]),
    arrays: [...arrays].map((name) => [name, "[0.0, 0.0, 0.0]"]),
  };
  return Object.entries(parts)
    .filter(([, pairs]) => pairs.length)
    .map(([part, pairs]) => [
      part,
      `{${pairs.map(([name, value]) => `${quoted(name)}: ${value}`).join(", ")}}`,
    ]);
}

function curlLines(campaign) {
  const rest = blanks(campaign)
    .map(([part, json]) => `, "${part}": ${json}`)
    .join("");
  return `url=${shellWord(new URL(campaignPath(campaign.name), location).href)}
auth="Authorization: Bearer $NEXTPOINT_TOKEN"
while point=$(curl -fsS -H "$auth" "$url/next?format=text&wait=86400&timeout=86400"); do
  # $point holds an id, then the values. Measure there, and fill in the result.
  curl -fsS -H "$auth" "$url/measurements" \\
    -d '{"suggestion": '"\${point%% *}"${shellWord(`${rest}}`)} || break
done`;
}

function pythonLines(campaign) {
  const rest = blanks(campaign)
    .map(([part, json]) => `, ${part}=${json}`)
    .join("");
  return `from nextpoint import Client

campaign = Client(${quoted(new URL(".", location).href.slice(0, -1))}).campaign(${quoted(campaign.name)})
for point in campaign:
    print(point.parameters)  # Measure there, and fill in the result.
    campaign.tell(point${rest})`;
}

function snippet(language, text) {
  const code = h("pre", { tabIndex: 0, "aria-label": `${language} lines` }, text);
  // Unlike the clipboard's own interface, this works over plain HTTP.
  const copy = () => {
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) tell("Copied.");
  };
  return h("section", {}, h("header", {}, h("h3", {}, language), button("Copy", copy)), code);
}

export function openConnect({ campaign }) {
  openDialog("Connect an instrument", () =>
    h(
      "div",
      { class: "stack" },
      quiet(
        "Set NEXTPOINT_TOKEN on the instrument's computer. “nextpoint tokens create NAME --role instrument” makes one.",
      ),
      snippet("Python", pythonLines(campaign)),
      snippet("curl", curlLines(campaign)),
    ),
  );
}
