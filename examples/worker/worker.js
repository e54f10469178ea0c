// A worker in JavaScript. docs/protocol.md and docs/formats.md say all that it needs:
//
//   peakfuzz fuzz --target "exec:node worker.js"
//
// Its method swaps neighbours while that does not raise the peak, and updates its timeline by increments.

const readline = require("node:readline");

// What each buffer allocates and frees, and which buffers each node keeps alive.
function plan(graph) {
  const buffers = new Map();
  const nodes = graph.nodes.map(({ name, reads = [], after = [], outputs = [] }) => ({ name, reads, after, outputs }));
  const read = new Set(nodes.flatMap((node) => node.reads));
  for (const { name, size = 0, freeable = true } of graph.inputs ?? []) {
    const bytes = freeable && read.has(name) ? size : 0;
    buffers.set(name, { input: true, allocates: bytes, frees: bytes });
  }
  const outputs = nodes.flatMap((node) => node.outputs);
  for (const output of outputs) buffers.set(output.name, { ...output, allocates: 0, frees: output.size ?? 0 });
  for (const { name, size = 0 } of outputs) {
    let holder = buffers.get(name);
    while (holder.member_of !== undefined) holder = buffers.get(holder.member_of);
    holder.allocates += size;
  }
  for (const buffer of buffers.values()) {
    buffer.allocates = buffer.size_alloc ?? buffer.allocates;
    buffer.frees = buffer.size_free ?? buffer.frees;
  }
  for (const name of graph.outputs ?? []) buffers.get(name).frees = 0;

  for (const node of nodes) {
    node.holds = new Set(node.outputs.map(({ name }) => buffers.get(name)));
    node.allocates = sum([...node.holds].map((buffer) => buffer.allocates));
    for (const name of node.reads) {
      let buffer = buffers.get(name);
      do {
        node.holds.add(buffer);
        buffer = buffers.get(buffer.mutates);
      } while (buffer !== undefined && !buffer.input);
    }
    for (const buffer of node.holds) buffer.lastUser = node;
  }
  const inputs = sum([...buffers.values()].map((buffer) => (buffer.input ? buffer.allocates : 0)));
  return { nodes, inputs };
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const peakOf = (steps) => steps.reduce((peak, [high]) => Math.max(peak, high), steps[0]?.[0] ?? 0);
const dyingAt = (node) => [...node.holds].filter((buffer) => buffer.lastUser === node);
const bytesOf = (buffers) => sum(buffers.map((buffer) => buffer.frees));

function step(live, node, freed) {
  return [live + node.allocates, live + node.allocates - freed];
}

function swapNeighbours(graph) {
  const { nodes, inputs } = plan(graph);
  const timeline = [];
  const liveBefore = (at) => (at === 0 ? inputs : timeline[at - 1][1]);
  for (const [at, node] of nodes.entries()) timeline.push(step(liveBefore(at), node, bytesOf(dyingAt(node))));
  const start = [...timeline];

  const moves = [];
  for (let at = 0; at + 1 < nodes.length; at++) {
    const [first, second] = nodes.slice(at, at + 2);
    if (first.outputs.some(({ name }) => second.reads.includes(name) || second.after.includes(name))) continue;
    // What both hold, and the second frees today, the first will free.
    const handedOver = dyingAt(second).filter((buffer) => first.holds.has(buffer));
    const early = step(liveBefore(at), second, bytesOf(dyingAt(second)) - bytesOf(handedOver));
    const late = step(early[1], first, bytesOf(dyingAt(first)) + bytesOf(handedOver));
    const predicted = peakOf([early, late]);
    if (predicted > peakOf(timeline)) continue;

    nodes.splice(at, 2, second, first);
    timeline.splice(at, 2, early, late);
    for (const buffer of handedOver) buffer.lastUser = first;
    moves.push({ from: at, order: [second.name, first.name], timeline: [early, late], predicted });
  }
  return { order: nodes.map((node) => node.name), peak: peakOf(timeline), start, moves };
}

function send(message) {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

send({
  protocol: 1,
  name: "example",
  methods: [{ name: "swap_neighbours", budget: 0 }],
  sources: { swap_neighbours: { file: __filename } },
});
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, graph } = JSON.parse(line);
  try {
    send({ id, ...swapNeighbours(graph) });
  } catch (error) {
    send({ id, error: String(error), exception: error.name });
  }
});
