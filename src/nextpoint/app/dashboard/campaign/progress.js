// How the campaign is getting on, and how far its model can be trusted.

import { bar, fillIfChanged, h, quiet, setText } from "../lib/dom.js";
import { amount, duration, number, percent } from "../lib/format.js";
import { Chart } from "../plots/chart.js";
import { bestChart, errorChart, frontChart, parityChart } from "../plots/charts.js";
import { scaleOf } from "../plots/scales.js";
import { isLabel, isOptimised } from "./table.js";

const USES = ["measuring", "moving", "waiting"];

function tile(name, body) {
  const [title, figure] = [h("h2", {}, name), h("strong", { class: "figure" })];
  return {
    title,
    figure,
    element: h("section", { class: "card" }, h("header", {}, title, figure), body),
  };
}

function meter(name, share, text, kind) {
  return [
    h("span", { class: "name" }, name),
    h("div", { class: "meter" }, bar(share, kind)),
    h("span", { class: "value" }, text),
  ];
}

function lengthMeters(lengths, parameters) {
  return parameters
    .filter(({ name }) => Object.hasOwn(lengths, name))
    .map((parameter) => {
      const [scale, length] = [scaleOf(parameter), lengths[parameter.name]];
      if (!scale.isNumeric) return meter(parameter.name, length / 4, number(length, 2));
      const text = amount(length, scale.isLog ? { unit: "decades" } : parameter, 2);
      return meter(parameter.name, length / (scale.range[1] - scale.range[0]), text);
    });
}

function fitText({ scores }, output) {
  if (isLabel(output)) return `${percent(1 - scores.mae)} right`;
  return scores.r2 === null ? "" : `R² ${scores.r2.toFixed(scores.r2 > 0.99 ? 3 : 2)}`;
}

export function makeProgress(feed, view, model) {
  const pick = (selected) => view.set({ selected });
  const [course, parity] = [new Chart(pick), new Chart(pick)];
  const [lengths, uses] = [0, 1].map(() => h("div", { class: "meters scroll" }));
  const tiles = [
    tile("", course.element),
    tile("Predicted from the others", parity.element),
    tile("Length scales", lengths),
    tile("Instrument time", uses),
  ];

  function drawCourse(colours, lacking) {
    const [{ table, campaign }, { output, records, best }, { validation }] = [feed, view, model];
    const sought = campaign.outputs.filter(isOptimised);
    const inputs = [table, table.stamp, output.name, JSON.stringify(campaign.outputs)];
    if (isOptimised(output) && sought.length > 1) {
      const rival = sought[(sought.indexOf(output) + 1) % sought.length];
      setText(tiles[0].title, "Pareto set of the readings");
      course.draw(inputs, colours, () => {
        const front = table.paretoSet(campaign);
        setText(tiles[0].figure, String(front.length));
        return frontChart(table, [rival, output], front, colours);
      });
    } else if (isOptimised(output)) {
      setText(tiles[0].title, "Best reading so far");
      setText(
        tiles[0].figure,
        best === undefined ? "" : amount(table.column(output.name)[best], output),
      );
      course.draw(inputs, colours, () => bestChart(table, output, records, colours));
    } else {
      setText(tiles[0].title, "Estimated error");
      setText(tiles[0].figure, validation ? percent(validation.scores.estimated_nrmse) : "");
      course.draw([validation, lacking], colours, () =>
        validation ? errorChart(validation, colours) : { message: lacking },
      );
    }
  }

  function draw(colours) {
    const [{ table, campaign }, { output }, { validation }] = [feed, view, model];
    const lacking =
      validation === null || !table.length
        ? "No model yet"
        : model.problem
          ? "Not available"
          : "Loading…";
    drawCourse(colours, lacking);
    setText(tiles[1].figure, validation ? fitText(validation, output) : "");
    const areRowsHere = table.length >= validation?.id.at(-1);
    parity.draw([validation, lacking, areRowsHere], colours, () =>
      validation ? parityChart(validation, table, output, colours) : { message: lacking },
    );
    fillIfChanged(lengths, [validation?.length_scales, lacking], () =>
      validation ? lengthMeters(validation.length_scales, campaign.parameters) : quiet(lacking),
    );

    const { seconds } = campaign;
    const total = USES.reduce((sum, use) => sum + seconds[use], 0);
    setText(tiles[3].figure, total ? duration(total) : "");
    fillIfChanged(uses, seconds, () =>
      total
        ? USES.map((use) =>
            meter(
              use,
              seconds[use] / total,
              `${duration(seconds[use])} · ${Math.round((100 * seconds[use]) / total)}%`,
              use,
            ),
          )
        : quiet("None yet"),
    );
  }

  return {
    element: h(
      "div",
      { class: "progress" },
      tiles.map(({ element }) => element),
    ),
    draw,
  };
}
