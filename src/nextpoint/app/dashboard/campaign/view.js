// What the user has chosen to look at, and what follows from that. A reload keeps the choices.

import { Flat, Line } from "../plots/planes.js";
import { roundedTo, scaleOf } from "../plots/scales.js";
import { Triangle } from "../plots/triangle.js";
import { isOptimised } from "./table.js";

const USUAL = { output: null, x: null, y: null, isLog: false, showsPoints: true, pinned: [] };

export class View {
  tool = "inspect";
  /** The id of the measurement to show. With null, it is the latest. */
  selected = null;
  zoom = null;

  constructor(name, onChange) {
    this.storageKey = `view ${name}`;
    this.choices = { ...USUAL, ...JSON.parse(localStorage.getItem(this.storageKey)) };
    this.onChange = onChange;
  }

  choose(choices) {
    Object.assign(this.choices, choices);
    localStorage.setItem(this.storageKey, JSON.stringify(this.choices));
    this.set("x" in choices || "y" in choices ? { zoom: null } : {});
  }

  set(state) {
    Object.assign(this, state);
    this.onChange();
  }

  pin(pairs) {
    this.choose({ pinned: [...new Map([...this.choices.pinned, ...pairs])] });
  }

  /** Work out the output, the plane, and the `held` value of each parameter that is off it. */
  follow({ campaign, table, ties }) {
    const { outputs, parameters, frozen } = campaign;
    this.output =
      outputs.find(({ name }) => name === this.choices.output) ??
      outputs.find(isOptimised) ??
      outputs[0];
    this.records = isOptimised(this.output) ? table.records(this.output, campaign) : [];
    this.best = this.records.at(-1);
    [this.x, this.y] = this.#axes(campaign, ties);

    const onAxes = [this.x.name, this.y?.name];
    this.solved = new Map();
    for (const tie of ties) {
      const isTaken = (name) =>
        onAxes.includes(name) || this.solved.has(name) || Object.hasOwn(frozen, name);
      const name = tie.parameters.findLast((each) => !isTaken(each));
      if (name !== undefined) this.solved.set(name, tie);
    }
    const others = parameters.filter(
      ({ name }) => !onAxes.includes(name) && !this.solved.has(name),
    );
    const fixed = new Map([...Object.entries(frozen), ...this.choices.pinned]);
    this.held = others.map((each) => [
      each.name,
      scaleOf(each).nearest(fixed.get(each.name) ?? this.#usual(each, table, ties)),
    ]);
    this.plane = this.#plane(parameters);
  }

  /** All that the server needs to know of a point on the plane, to measure there. */
  pointAt(u, v, { parameters, frozen }) {
    const point = new Map([...this.held, ...this.plane.point(u, v), ...Object.entries(frozen)]);
    for (const [name, { total, parameters: parts }] of this.solved) {
      const rest = parts.reduce((left, part) => left - (point.get(part) ?? 0), total);
      if (total !== null) point.set(name, roundedTo(rest, total * 1e-12));
    }
    const wanted = parameters.filter(({ name, controlled }) => controlled && point.has(name));
    return Object.fromEntries(wanted.map(({ name }) => [name, point.get(name)]));
  }

  #axes({ parameters, frozen }, ties) {
    const named = (name) => parameters.find((each) => each.name === name);
    const [x, y] = [named(this.choices.x), named(this.choices.y)];
    if (x && x !== y) return [x, y];
    const dependent = ties.map((tie) => tie.parameters.at(-1));
    const free = parameters.filter(
      ({ name, controlled }) =>
        controlled && !Object.hasOwn(frozen, name) && !dependent.includes(name),
    );
    const parts = ties.find((tie) => tie.total && tie.parameters.length > 2)?.parameters ?? [];
    const rank = (each) => (parts.includes(each.name) ? 0 : scaleOf(each).isCoarse ? 2 : 1);
    const [first = parameters[0], second] = free.toSorted((a, b) => rank(a) - rank(b));
    return [first, second];
  }

  #usual(parameter, table, ties) {
    if (parameter.type === "fidelity") return parameter.values.at(-1);
    const row = parameter.controlled ? this.best : table.length - 1;
    const mixture = ties.find((tie) => tie.total && tie.parameters.includes(parameter.name));
    return (
      table.column(parameter.name)[row] ?? (mixture && mixture.total / mixture.parameters.length)
    );
  }

  #plane(parameters) {
    if (!this.y) return new Line(this.x, this.zoom);
    const held = new Map(this.held);
    for (const [name, { total, parameters: parts }] of this.solved) {
      const left = parts.reduce((sum, part) => sum - (held.get(part) ?? 0), total);
      if (
        total !== null &&
        left > 0 &&
        parts.includes(this.x.name) &&
        parts.includes(this.y.name)
      ) {
        return new Triangle(
          [this.x, this.y, parameters.find((each) => each.name === name)],
          left,
          this.zoom,
        );
      }
    }
    return new Flat(this.x, this.y, this.zoom);
  }
}
