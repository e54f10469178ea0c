// A finding's graph in one order after another: the start, then each move.
import { el, fill, svgEl } from "./dom.js";
import { counted, grouped } from "./format.js";
import { edgeArcs, edgesOf, GUTTER } from "./frame_edges.js";
import { figuresDiffer, memoryLine, memoryScale, nodeBox } from "./frame_rows.js";
import { card } from "./parts.js";

const STEP_HEIGHT = 62;
const MOST_STEPS_SHOWN = 60;

function highestOf(steps) {
  return steps.reduce((high, [figure]) => (BigInt(figure) > high ? BigInt(figure) : high), 0n);
}

function breaksEdge({ order }, { edge }) {
  return Boolean(edge?.every((id) => order.includes(id)) && order.indexOf(edge[1]) < order.indexOf(edge[0]));
}

function breaksBudget({ truth }, { allowed }) {
  return Boolean(truth && allowed !== undefined && highestOf(truth) > BigInt(allowed));
}

function movedNodes(frame) {
  if (frame.move === undefined || !frame.window) return [];
  return frame.order.slice(frame.window[0], frame.window[1] + 1).filter((id) => id !== frame.candidate);
}

// A rank's frame has the sizes in which it differs from the other rank.
function withSizes(graph, sizes) {
  const sized = (buffer) => (Object.hasOwn(sizes, buffer.name) ? { ...buffer, size: sizes[buffer.name] } : buffer);
  return sizes ? { ...graph, buffers: graph.buffers.map(sized) } : graph;
}

// What happened in a frame, as sentences. Those about something wrong stand out.
function describeFrame({ graph, marks }, frame) {
  const names = (ids) =>
    ids.length > 6 ? counted(ids.length, "node") : ids.map((id) => graph.nodes[id]?.name ?? "?").join(", ");
  const story = [];
  const tell = (sentence, wrong) => story.push(el(wrong ? "span.worse" : "span", `${sentence} `));
  const moved = movedNodes(frame);
  if (moved.length && frame.candidate !== undefined) {
    const way = frame.order[frame.window[0]] === frame.candidate ? "sink" : "rise";
    const verb = frame.declined ? `would ${way}` : moved.length === 1 ? `${way}s` : way;
    tell(`${names(moved)} ${verb} past ${names([frame.candidate])}.`);
  }
  if (frame.declined) tell("The pass declined this move.");
  const present = new Set(frame.order);
  const lost = [...graph.nodes.keys()].filter((id) => !present.has(id));
  if (lost.length) tell(`Missing: ${names(lost)}.`, true);
  if (breaksEdge(frame, marks)) tell(`${names([marks.edge[1]])} must come after ${names([marks.edge[0]])}.`, true);
  if (frame.diverges_at !== undefined)
    return [story, `Where the ranks first differ, this one issues ${names([frame.diverges_at])}.`];
  if (!frame.truth) return [story, "There are no memory figures for this order."];
  if (frame.predicted !== undefined && frame.window) {
    const truth = highestOf(frame.truth.slice(frame.window[0], frame.window[1] + 1));
    const right = truth === BigInt(frame.predicted);
    const comparison = right ? "which is right" : `but they peak at ${grouped(truth)} B`;
    tell(`The pass predicts ${grouped(frame.predicted)} B for the moved steps, ${comparison}.`, !right);
  }
  const wrong = frame.truth.filter((truth, step) => figuresDiffer(frame.claimed?.[step], truth)).length;
  if (frame.claimed)
    tell(`The ${marks.claimed_as} memory is ${wrong ? `wrong in ${counted(wrong, "step")}` : "right"}.`, wrong);
  const peak = highestOf(frame.truth);
  const over = breaksBudget(frame, marks);
  tell(
    `The true peak is ${grouped(peak)} B${over ? `, over the ${grouped(marks.allowed)} B that the budget allows` : ""}.`,
    over,
  );
  return story;
}

// If the evidence only says that the result is wrong, this picks the move after which the order stayed wrong.
function offendingFrame({ frames, marks }) {
  const failing = frames.findIndex((frame) => frame.failing);
  if (failing < 0 || frames[failing].move !== undefined) return failing;
  let first = failing;
  for (let i = failing - 1; frames[i]?.move !== undefined; i--) {
    if (frames[i].declined) continue;
    if (!breaksEdge(frames[i], marks) && !breaksBudget(frames[i], marks)) break;
    first = i;
  }
  return first;
}

// A node's box lasts from frame to frame, so that it slides to its new row.
class FrameView {
  constructor(picture) {
    this.picture = picture;
    this.edges = edgesOf(picture.graph);
    this.scale = memoryScale(picture.frames);
    this.boxes = new Map();
    [this.rows, this.nodes, this.arcs] = [el("div"), el("div.nodes"), svgEl("svg", { width: GUTTER })];
    const style = { "--row": `${STEP_HEIGHT}px`, "--digits": `${2 * this.scale.digits + 3}ch` };
    this.element = el("div.stage", { style }, this.rows, this.arcs, this.nodes);
  }

  stepRow(frame, step) {
    const { marks } = this.picture;
    const [truth, claimed] = [frame.truth?.[step], frame.claimed?.[step]];
    const inWindow = frame.window && step >= frame.window[0] && step <= frame.window[1];
    return el(
      `div.step.${inWindow ? "window" : ""}.${frame.failing && step === marks.step ? "offending" : ""}`,
      el("span.muted.number", step),
      el(
        "div.gauges",
        truth && claimed?.length > 0 && memoryLine(marks.claimed_as, claimed, this.scale, { truth }),
        truth && memoryLine("true", truth, this.scale, { allowed: marks.allowed }),
      ),
    );
  }

  // Returns a note if only some of the steps fit.
  show(frame) {
    const { marks } = this.picture;
    const graph = withSizes(this.picture.graph, frame.sizes);
    const focus = (frame.failing ? marks.step : undefined) ?? frame.window?.[0] ?? frame.order.indexOf(marks.edge?.[1]);
    const first = Math.max(0, Math.min(focus - 5, frame.order.length - MOST_STEPS_SHOWN));
    const order = frame.order.slice(first, first + MOST_STEPS_SHOWN);
    const [moved, rowOf, boxes] = [movedNodes(frame), new Map(), new Map()];
    const broken = breaksEdge(frame, marks);
    order.forEach((id, row) => {
      const key = `${id}${rowOf.has(id) ? ` again in ${row}` : ""}${frame.sizes ? ` on ${frame.title}` : ""}`;
      const box = this.boxes.get(key) ?? this.nodes.appendChild(nodeBox(graph, graph.nodes[id]));
      const tag = rowOf.has(id) ? "repeated" : moved.includes(id) ? "moved" : id === frame.candidate ? "passed" : "";
      box.style.transform = `translateY(${row * STEP_HEIGHT}px)`;
      box.classList.toggle("moved", tag === "moved");
      box.classList.toggle(
        "offending",
        (broken && marks.edge.includes(id)) || id === frame.diverges_at || tag === "repeated",
      );
      fill(box.querySelector(".tags"), tag && el(`span.chip.${tag}`, tag));
      boxes.set(key, box);
      if (!rowOf.has(id)) rowOf.set(id, row);
    });
    for (const [key, box] of this.boxes) if (!boxes.has(key)) box.remove();
    this.boxes = boxes;
    fill(
      this.rows,
      order.map((_, row) => this.stepRow(frame, first + row)),
    );
    this.arcs.setAttribute("height", order.length * STEP_HEIGHT);
    fill(this.arcs, edgeArcs(graph, this.edges, rowOf, STEP_HEIGHT, marks.edge));
    return order.length < frame.order.length && ` Shown: steps ${first} to ${first + order.length - 1}.`;
  }
}

function legendEntry(sample, words) {
  return el("span", el(`span.key.${sample}`), words);
}

function stageHeading() {
  const figures = el(
    "span.gauges",
    "Bytes live ",
    legendEntry("pale", "after allocating / "),
    legendEntry("solid", "after freeing"),
  );
  return el("div.step.heading", el("span", "Step"), figures);
}

function stageLegend({ marks }) {
  return el(
    "p.legend.hint",
    legendEntry("reads", "is read by"),
    legendEntry("after", "must come before"),
    marks.edge && legendEntry("broken", "broken edge"),
    marks.allowed !== undefined && legendEntry("budget", "budget"),
  );
}

export function stepperCard(picture) {
  const { frames, marks } = picture;
  const view = new FrameView(picture);
  const story = el("p.story", { "aria-live": "polite" });
  const failing = offendingFrame(picture);
  let current = 0;
  const tabs = frames.map((frame, i) => {
    const classes = `${i === failing ? "failing" : ""}.${frame.declined ? "declined" : ""}`;
    const label = frames.length > 8 ? (frame.move ?? frame.title) : frame.title;
    return el(`button.frame.${classes}`, { onclick: () => go(i) }, label);
  });
  const back = el("button.back", { onclick: () => go(current - 1), "aria-label": "Previous" }, "←");
  const next = el("button.next", { onclick: () => go(current + 1), "aria-label": "Next" }, "→");
  function go(index) {
    if (!frames[index]) return;
    current = index;
    for (const [i, tab] of tabs.entries()) tab.setAttribute("aria-pressed", i === index);
    [back.disabled, next.disabled] = [index === 0, index === frames.length - 1];
    fill(story, el("b", `${frames[index].title}. `), describeFrame(picture, frames[index]), view.show(frames[index]));
  }
  go(Math.max(0, failing));
  // A page shows one stepper at a time, so this handler can replace the one before.
  document.body.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.target.matches("input, select")) go(current + by);
  };

  const moves = frames.filter((frame) => frame.move !== undefined).length;
  const hint = [
    frames.length > 1 ? "Step with the buttons or the arrow keys. It goes wrong at the red one." : "",
    moves < marks.moves && ` The finding keeps ${moves} of the ${marks.moves} moves.`,
    moves > 0 && marks.moves === undefined && " The finding keeps no other move.",
  ];
  const controls = frames.length > 1 && el("div.controls", back, next, tabs);
  const title = failing < 0 ? "The graph" : "What happened";
  return card(
    "stepper",
    title,
    hint,
    controls,
    story,
    el("div.wide-scroll", stageHeading(), view.element),
    stageLegend(picture),
  );
}
