// Each collective from its start to its wait, and how much of its time no compute hides.
import { el } from "./dom.js";
import { bytesText, counted, plainText, shareText, timeText } from "./format.js";
import { card, orderChoice, originLabel } from "./parts.js";
import { spanList } from "./spans.js";

export function hasTimedCollectives(inspection) {
  return inspection.schedule.collectives.some((flight) => flight.communication_ns > 0);
}

function placedFlight(inspection, flight) {
  const { stepOf } = inspection.schedule;
  const [node, wait] = flight.nodes.map((id) => inspection.graph.nodes[id]);
  const first = stepOf[flight.nodes[0]];
  const last = wait ? stepOf[flight.nodes[1]] : node.kind === "collective" ? inspection.steps - 1 : first;
  return { ...flight, node, wait, first, last, between: Math.max(0, last - first - (wait ? 1 : 0)) };
}

// Without times, one that has fewer nodes before its wait is taken for more exposed.
const FLIGHT_ORDERS = {
  "Earliest first": (a, b) => a.first - b.first,
  "Most exposed first": (a, b) => b.exposed_ns - a.exposed_ns || a.between - b.between || b.bytes - a.bytes,
  "Largest first": (a, b) => b.bytes - a.bytes,
};

function describeFlight(flight, timed) {
  const { node, wait, first, last, between } = flight;
  const exposed = timed ? flight.exposed_ns > 0 : between === 0;
  const time = flight.communication_ns && `${timeText(flight.exposed_ns)} of ${timeText(flight.communication_ns)}`;
  const figure = timed ? (time ?? "unknown") : `${between}`;
  const size = el("span.chip", bytesText(flight.bytes));
  const group = node.group !== undefined && el("span.chip", `group ${plainText(node.group)}`);
  return {
    cells: [
      el("span.clip", el("span.name", node.name), " ", size, " ", group, " ", originLabel(node)),
      el(`span.number.${exposed ? "worse" : ""}`, figure),
    ],
    first,
    last,
    tone: exposed ? "exposed" : timed ? "covered" : "strong",
    title: wait ? `Starts in step ${first}; ${wait.name} waits for it in step ${last}` : `Starts in step ${first}`,
  };
}

export function collectivesCard(inspection) {
  if (inspection.schedule.collectives.length === 0) return card("collectives", "Collectives", "This graph has none.");
  const timed = hasTimedCollectives(inspection);
  const hint = el("span");
  const headings = [el("span", "Collective"), el("span.number", timed ? "Exposed" : "Nodes between")];
  const list = spanList(inspection, headings, (flight) => describeFlight(flight, timed));
  const order = orderChoice(FLIGHT_ORDERS);
  const refresh = () => {
    const flights = inspection.schedule.collectives.map((flight) => placedFlight(inspection, flight));
    const [worst] = flights.toSorted(FLIGHT_ORDERS["Most exposed first"]);
    const named = timed ? worst.exposed_ns > 0 : worst.between === 0;
    const [all, exposed] = ["communication_ns", "exposed_ns"].map((key) => flights.reduce((sum, f) => sum + f[key], 0));
    const outcome = timed
      ? `Compute leaves ${timeText(exposed)} of their ${timeText(all)} exposed (${shareText(exposed, all)}). Times are scaled by the multiplier settings, as the passes see them.`
      : "The graph has no running times, so their exposed time is unknown. One with no node before its wait is all exposed.";
    hint.textContent = `${counted(flights.length, "collective")} in ${inspection.orderName}, each from its start to its wait. ${outcome}`;
    if (named) hint.append(` The most exposed is ${worst.node.name}, of ${bytesText(worst.bytes)}.`);
    list.show(flights.filter((flight) => inspection.isInSight(flight)).sort(FLIGHT_ORDERS[order.value]));
  };
  order.addEventListener("change", refresh);
  inspection.watch(refresh);
  return card("collectives", "Collectives", hint, el("div.controls", order), list.element);
}
