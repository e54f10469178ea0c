// The graphs of a user's model: the verdict on each, its memory by stage and by module, and its collectives.
import { el, fill } from "./dom.js";
import { bytesText, changeText, counted, grouped, shareText } from "./format.js";
import { card, commandBox, meter, orderChoice, table } from "./parts.js";

function stepLine({ rank, eager, compiled }, _, steps) {
  const whose = steps.length > 1 ? `a step of rank ${rank}` : "a step";
  return el(
    "p",
    `In ${whose}, these graphs together peak at ${bytesText(compiled)}, and at ${bytesText(eager)} in eager mode. Code that runs outside them is left out.`,
  );
}

function graphsCard(graphs, steps) {
  const numbers = ["Operations", "Eager peak", "Compiled peak", "Change"].map((heading) => [heading, "number"]);
  const cells = ({ name, source, verdict, operations, trains, memory }) => [
    el("span.name", name),
    el(`span.${{ "as eager": "better", "not compared": "muted" }[verdict] ?? "worse"}`, verdict),
    [el("span.origin", { title: source }, source.replace(/^.*\//, "")), trains && " with its backward"],
    grouped(operations),
    ...(memory
      ? [bytesText(memory.eager), bytesText(memory.compiled), changeText(memory.compiled, memory.eager)]
      : ["?", "?", "?"]),
  ];
  const hint =
    "Each was called once on the inputs of its first call. The peaks are measured, and leave out those inputs.";
  const rows = table(["Graph", "Verdict", ["Starts at", "wide"], ...numbers], graphs, cells);
  return card("graphs", "Graphs", hint, rows, graphs.length > steps.length && steps.map(stepLine));
}

function bytesTable(heading, rows, note) {
  const most = Math.max(...rows.map((row) => row.bytes));
  const cells = (row) => [el("span.name", row.name), bytesText(row.bytes), [meter(row.bytes / most), " ", note(row)]];
  return table([heading, ["Bytes", "number"], ["", "wide"]], rows, cells, 8);
}

const CALL_ORDERS = {
  "Earliest first": () => 0,
  "Most exposed first": (a, b) => (a.nodes_between ?? Infinity) - (b.nodes_between ?? Infinity) || b.bytes - a.bytes,
  "Largest first": (a, b) => b.bytes - a.bytes,
};

function callsTable(calls) {
  const [order, holder] = [orderChoice(CALL_ORDERS), el("div")];
  const size = (call) => (call.bytes === null ? "dynamic" : bytesText(call.bytes));
  const columns = ["Collective", "Group", ["From", "wide"], ["Size", "number"], ["Nodes before its wait", "number"]];
  const cells = (call) => [el("span.name", call.op), call.group, call.origin, size(call), call.nodes_between ?? "?"];
  const show = () => fill(holder, table(columns, calls.toSorted(CALL_ORDERS[order.value]), cells, 8));
  order.addEventListener("change", show);
  show();
  const [worst] = calls.toSorted(CALL_ORDERS["Most exposed first"]);
  const hint = `${counted(calls.length, "collective")}. The most exposed is the ${worst.op} of ${size(worst)}${worst.origin && ` in ${worst.origin}`}.`;
  return [el("div.controls", order, el("span.hint", hint)), holder];
}

function compileCard(graph, { phase, folder, estimates, largest_rise: rise, alive, collectives }) {
  const total = alive.reduce((sum, row) => sum + row.bytes, 0);
  const hint = rise
    ? `${rise.name} raises the peak most, by ${bytesText(rise.bytes)}.`
    : "No stage raises the peak for good.";
  const word = `'${`${folder}/post_fusion.json`.replaceAll("'", "'\\''")}'`;
  return card(
    "compile",
    `${graph.name}, ${phase}`,
    estimates.length > 0 ? hint : "The compile did not end, or has no nodes.",
    estimates.length > 0 &&
      el(
        "div.halves",
        bytesTable("Estimate after", estimates, (row) => row.name === rise?.name && el("span.worse", "raises it")),
        bytesTable("Alive at the peak", alive, (row) => shareText(row.bytes, total)),
      ),
    collectives.length > 0 && callsTable(collectives),
    estimates.length > 0 && commandBox(`peakfuzz inspect -- ${word}`),
  );
}

export function modelCards(runs) {
  const graphs = runs.flatMap((run) => run.graphs);
  const compiles = graphs.map((graph) => graph.compiles.map((compile) => compileCard(graph, compile)));
  const steps = runs.flatMap((run) => run.steps);
  return graphs.length > 0 && [graphsCard(graphs, steps), compiles];
}
