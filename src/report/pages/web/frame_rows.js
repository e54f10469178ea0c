// The parts of a row in a finding's picture: a node, and the memory of a step.
import { el, percent } from "./dom.js";
import { bytesText, grouped } from "./format.js";
import { kindChip, originLabel } from "./parts.js";

function bufferText(graph, id, withTraits) {
  const buffer = graph.buffers[id];
  if (!withTraits) return buffer.name;
  if (buffer.mutates !== undefined) return `${buffer.name} (${graph.buffers[buffer.mutates].name} in place)`;
  const traits = [
    buffer.tuple ? "tuple" : bytesText(buffer.size),
    buffer.producer < 0 && (buffer.freeable ? "freeable input" : "input"),
    buffer.member_of !== undefined && `member of ${graph.buffers[buffer.member_of].name}`,
    buffer.returned && "returned",
  ];
  return `${buffer.name} (${traits.filter(Boolean).join(", ")})`;
}

// `node` is undefined where a target named one that the graph lacks.
export function nodeBox(graph, node) {
  if (!node) return el("div.node", el("div", el("b", "Not a node of this graph"), el("span.tags")));
  const list = (ids, made) => ids.map((id) => bufferText(graph, id, made || graph.buffers[id].producer < 0)).join(", ");
  const parts = [
    ["reads", list(node.reads)],
    ["after", list(node.after)],
    ["makes", list(node.outputs, true)],
  ].filter(([, names]) => names);
  return el(
    "div.node",
    el("div.top", el("b.name.clip", node.name), kindChip(node), el("span.tags"), originLabel(node)),
    el(
      "div.clip.wiring",
      { title: parts.map((part) => part.join(" ")).join("\n") },
      parts.map(([verb, names]) => [el("span.muted", verb), ` ${names} `]),
    ),
  );
}

// From the lowest to the highest figure of all frames, so that bars compare from move to move.
export function memoryScale(frames) {
  let [low, high] = [0, 1];
  for (const figure of frames.flatMap((frame) => [frame.truth ?? [], frame.claimed ?? []]).flat(2)) {
    [low, high] = [Math.min(low, Number(figure)), Math.max(high, Number(figure))];
  }
  const digits = Math.max(grouped(low).length, grouped(high).length);
  return { digits, share: (bytes) => (Number(bytes) - low) / (high - low) };
}

export function figuresDiffer(claimed, truth) {
  return Boolean(claimed && truth && claimed.some((figure, i) => figure !== truth[i]));
}

// The pale bar is the memory after allocating, and the solid one after freeing.
export function memoryLine(label, figures, scale, { truth, allowed }) {
  const bar = (bytes, tone) => {
    const ends = [scale.share(0), scale.share(bytes)].sort((a, b) => a - b);
    return el(`span.bar.${tone}`, { style: { left: percent(ends[0]), right: percent(1 - ends[1]) } });
  };
  const over = allowed !== undefined && BigInt(figures[0]) > BigInt(allowed);
  const wrong = figures.map((figure, i) => (truth ? figure !== truth[i] : over && i === 0));
  const limit = allowed !== undefined && el("span.limit", { style: { left: percent(scale.share(allowed)) } });
  return el(
    `div.gauge.${label === "true" ? "true" : "claimed"}.${wrong.includes(true) ? "wrong" : ""}`,
    el("span.muted", label),
    el("span.track", bar(figures[0], "pale"), bar(figures.at(-1), ""), limit),
    el(
      "span.number",
      figures.map((figure, i) => [i > 0 && " / ", el(wrong[i] ? "b.worse" : "span", grouped(figure))]),
    ),
  );
}
