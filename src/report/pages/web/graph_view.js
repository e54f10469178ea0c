// A graph under every method.
import { aliveCard, lifetimesCard } from "./buffers.js";
import { collectivesCard, hasTimedCollectives } from "./collectives.js";
import { el } from "./dom.js";
import { bytesText, changeText, counted, grouped, shareText, timeText } from "./format.js";
import { Inspection, seriesColor } from "./inspection.js";
import { memoryChart } from "./memory_chart.js";
import { card, notice, tile } from "./parts.js";

function methodRow(inspection, method, timed) {
  const given = inspection.methods[0];
  const first = inspection.methods.find((other) => other.schedule === method.schedule);
  const name = el("span.clip", { title: method.method }, method.method);
  const note = method.note && el("span.note", { title: method.note }, method.note);
  if (method.schedule === undefined) return el("div.method.muted", el("span"), name, note);
  const took = method.seconds === undefined ? "" : `Took ${timeText(method.seconds * 1e9)}. `;
  const row = el(
    "button.method",
    {
      title: `${took}Peak: ${method.peak.toLocaleString("en-US")} bytes.${first === method ? "" : ` The same order as ${first.method}.`}`,
      onclick: () => inspection.update({ method, pinned: null }),
    },
    el(`span.swatch.${first === method ? "" : "hollow"}`, { style: { "--color": seriesColor(method.schedule) } }),
    name,
    el("span.number", bytesText(method.peak)),
    el(
      `span.number.${["better", "muted", "worse"][Math.sign(method.peak - given.peak) + 1]}`,
      changeText(method.peak, given.peak),
    ),
    timed && el("span.number", timeText(method.exposed_ns)),
    note,
  );
  inspection.watch(() => row.setAttribute("aria-pressed", inspection.method === method));
  return row;
}

function methodList(inspection) {
  const timed = hasTimedCollectives(inspection);
  const headings = ["Peak", "Change", timed && "Exposed"].map((heading) => heading && el("span.number", heading));
  const repeats = inspection.schedules.length < inspection.methods.filter((m) => m.schedule !== undefined).length;
  return el(
    `div.methods.${timed ? "timed" : ""}`,
    el("div.method.heading", el("span"), el("span", "Method"), headings),
    inspection.methods.map((method) => methodRow(inspection, method, timed)),
    repeats && el("p.hint", "A ring marks the same order as the dot of its color."),
  );
}

function graphTiles(inspection) {
  const { graph, methods, lowerBound, proved } = inspection;
  const given = methods[0];
  // The last row is the solver's, not a method's. A method with a note is left out, since its order may be unsafe.
  const contenders = methods.slice(0, -1).filter((method) => !method.note);
  const best = contenders.reduce((a, b) => (b.peak < a.peak ? b : a));
  const lower = methods.find((method) => method.peak < best.peak);
  const unsafe = methods.slice(0, -1).includes(lower) ? "safe " : "";
  const unchanged = lower ? `as given; ${lower.method} is lower${unsafe && ", but unsafe"}` : "no method lowers it";
  const saving = best === given ? unchanged : `${changeText(best.peak, given.peak)} with ${best.method}`;
  const gap =
    best.peak > lowerBound ? `${shareText(best.peak - lowerBound, best.peak)} below the best method` : "reached";
  const collectives = inspection.schedule.collectives.length;
  return el(
    "div.tiles",
    tile("Peak as given", bytesText(given.peak), `in step ${grouped(inspection.schedules[0].peakStep)}`),
    tile(`Best ${unsafe}method`, bytesText(best.peak), saving),
    tile(proved ? "Lower bound, proved to be the optimum" : "Lower bound", bytesText(lowerBound), gap),
    tile(
      "Nodes",
      grouped(graph.nodes.length),
      `${counted(graph.buffers.length, "buffer")}, ${counted(collectives, "collective")}`,
    ),
  );
}

export function graphView(comparison) {
  if (comparison.graph.nodes.length === 0) return notice("", "The graph has no nodes.");
  const inspection = new Inspection(comparison);
  const hint =
    "Choose a method to follow it below. Click a step to see what is alive, and drag to zoom, or press + and −. " +
    "Inputs that the graph may not free, such as weights, are not counted.";
  return [
    graphTiles(inspection),
    card("memory", "Memory over the steps", hint, el("div.beside", memoryChart(inspection), methodList(inspection))),
    aliveCard(inspection),
    lifetimesCard(inspection),
    collectivesCard(inspection),
  ];
}
