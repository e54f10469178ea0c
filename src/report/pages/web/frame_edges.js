// The edges of a finding's graph, as arcs beside its nodes. One that points upwards is broken.
import { svgEl } from "./dom.js";

export const GUTTER = 96;

// Gives one edge of each kind for a pair of nodes. A graph's input has no node, so reading it gives no edge.
export function edgesOf(graph) {
  return graph.nodes.flatMap((node, to) =>
    ["reads", "after"].flatMap((kind) => {
      const producers = new Set(node[kind].map((id) => graph.buffers[id].producer));
      return [...producers].filter((from) => from >= 0).map((from) => ({ from, to, kind }));
    }),
  );
}

// `rowOf` has the row of each visible node, and `marked` is the pair of nodes that the check names.
export function edgeArcs(graph, edges, rowOf, rowHeight, marked) {
  const isMarked = ({ from, to }) => from === marked?.[0] && to === marked?.[1];
  // Two collectives may be chained through a wait, with no edge of their own.
  const all = marked && !edges.some(isMarked) ? [...edges, { from: marked[0], to: marked[1], kind: "after" }] : edges;
  return all
    .filter(({ from, to }) => rowOf.has(from) && rowOf.has(to))
    .map((edge) => {
      const [from, to] = [rowOf.get(edge.from), rowOf.get(edge.to)];
      const lean = (to > from ? 1 : -1) * (edge.kind === "after" ? 15 : 6);
      const [start, end] = [(from + 0.5) * rowHeight + lean, (to + 0.5) * rowHeight - lean];
      const bend = GUTTER - Math.min(GUTTER * 1.25, 26 * Math.abs(to - from) ** 0.8 + (edge.kind === "after" ? 6 : 16));
      const state = to > from ? "" : isMarked(edge) ? "broken offending" : "broken";
      const [earlier, later] = [graph.nodes[edge.from].name, graph.nodes[edge.to].name];
      return svgEl(
        "g",
        { class: `edge ${edge.kind} ${state}` },
        svgEl(
          "title",
          {},
          edge.kind === "after" ? `${later} must come after ${earlier}` : `${later} reads from ${earlier}`,
        ),
        svgEl("path", { d: `M${GUTTER},${start} C${bend},${start} ${bend},${end} ${GUTTER - 7},${end}` }),
        svgEl("polygon", { points: `${GUTTER},${end} ${GUTTER - 8},${end - 4} ${GUTTER - 8},${end + 4}` }),
      );
    });
}
