// Each collective from its start to its wait, and how much of its time no compute hides.
import { el } from "./dom.js";
import { counted, plainText, shareText, timeText } from "./format.js";
import { card, originLabel } from "./parts.js";
import { spanList } from "./spans.js";

export function hasTimedCollectives(inspection) {
  return inspection.schedule.collectives.some((flight) => flight.communication_ns > 0);
}

function describeFlight(inspection, flight, timed) {
  const { stepOf } = inspection.schedule;
  const [node, wait] = flight.nodes.map((id) => inspection.graph.nodes[id]);
  const first = stepOf[flight.nodes[0]];
  const last = wait ? stepOf[flight.nodes[1]] : node.kind === "collective" ? inspection.steps - 1 : first;
  const between = Math.max(0, last - first - (wait ? 1 : 0));
  const exposed = timed ? flight.exposed_ns > 0 : between === 0;
  const figure = timed ? `${timeText(flight.exposed_ns)} of ${timeText(flight.communication_ns)}` : `${between}`;
  const group = node.group !== undefined && el("span.chip", `group ${plainText(node.group)}`);
  return {
    cells: [
      el("span.clip", el("span.name", node.name), " ", group, " ", originLabel(node)),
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
  const list = spanList(inspection, headings, (flight) => describeFlight(inspection, flight, timed));
  inspection.watch(() => {
    const flights = inspection.schedule.collectives;
    const [all, exposed] = ["communication_ns", "exposed_ns"].map((key) => flights.reduce((sum, f) => sum + f[key], 0));
    const outcome = timed
      ? `Compute leaves ${timeText(exposed)} of their ${timeText(all)} exposed (${shareText(exposed, all)}). Times are scaled by the multiplier settings, as the passes see them.`
      : "The graph has no running times, so their exposed time is unknown. One with no node before its wait is all exposed.";
    hint.textContent = `${counted(flights.length, "collective")} in ${inspection.orderName}, each from its start to its wait. ${outcome}`;
    list.show(flights);
  });
  return card("collectives", "Collectives", hint, list.element);
}
