// What is alive in a step, and when each buffer is.
import { el, fill } from "./dom.js";
import { bytesText, counted, grouped, originText, shareText } from "./format.js";
import { card, kindChip, meter, orderChoice, originLabel, table } from "./parts.js";
import { spanList } from "./spans.js";

function sizeLabel(life) {
  return el("span.number", { title: `${grouped(life.buffer.held)} bytes` }, bytesText(life.bytes));
}

function makerLabel({ producer }) {
  if (!producer) return el("span.muted", "graph input");
  return [el("span.name", producer.name), " ", kindChip(producer), " ", originLabel(producer)];
}

function aliveTable(alive, total) {
  const columns = ["Buffer", ["Size", "number"], "Share", ["Made by", "wide"], ["Steps", "number"], "Freed by"];
  const cells = (life) => [
    el("span.name", life.buffer.name),
    sizeLabel(life),
    [meter(life.bytes / alive[0].bytes), " ", shareText(life.bytes, total)],
    makerLabel(life),
    `${grouped(life.first)}–${grouped(life.last)}`,
    life.freer ? el("span.name", life.freer.name) : el("span.muted", "returned"),
  ];
  return table(columns, alive, cells, 8);
}

export function aliveCard(inspection) {
  const holder = el("div");
  inspection.watch(() => {
    const { schedule, step } = inspection;
    const alive = schedule.lifetimes.filter((life) => life.first <= step && step <= life.last);
    const total = schedule.live[step];
    const stray = total - alive.reduce((sum, life) => sum + life.bytes, 0);
    const node = schedule.nodeAt(step);
    const atPeak = step === schedule.peakStep;
    const back = !atPeak && el("button", { onclick: () => inspection.update({ pinned: null }) }, "Back to the peak");
    const hint = [
      `${bytesText(total)} in ${counted(alive.length, "buffer")}, in step ${grouped(step)} of ${inspection.orderName}, `,
      [
        "which runs ",
        el("span.name", node.name),
        node.origin !== undefined && [" (", originLabel(node), ")"],
        ". ",
        back,
      ],
    ];
    const strayNote =
      total < Number.MAX_SAFE_INTEGER &&
      stray !== 0 &&
      el("p.hint.stray", `The graph's stated sizes allocate and free differently, by ${bytesText(stray)} here.`);
    const title = atPeak ? "Alive at the peak" : `Alive in step ${grouped(step)}`;
    fill(holder, card("alive", title, hint, alive.length > 0 && aliveTable(alive, total), strayNote));
  });
  return holder;
}

const LIFETIME_ORDERS = {
  "Largest first": () => 0,
  "Earliest first": (a, b) => a.first - b.first,
  "Longest first": (a, b) => b.last - b.first - (a.last - a.first),
};

export function lifetimesCard(inspection) {
  const search = el("input", { type: "search", placeholder: "Buffer, node or module", "aria-label": "Filter" });
  const order = orderChoice(LIFETIME_ORDERS);
  const count = el("span.hint.count");
  const list = spanList(inspection, [el("span", "Buffer"), el("span.number", "Size")], (life) => ({
    cells: [el("span.clip", el("span.name", life.buffer.name), " ", originLabel(life.producer)), sizeLabel(life)],
    first: life.first,
    last: life.last,
    tone: life.first <= inspection.step && inspection.step <= life.last ? "strong" : "",
    title: `Steps ${life.first} to ${life.last}: from ${life.producer?.name ?? "the start"} to ${life.freer?.name ?? "the end"}`,
  }));
  const refresh = () => {
    const wanted = search.value.trim().toLowerCase();
    const matches = ({ buffer, producer }) =>
      [buffer.name, producer?.name ?? "", originText(producer?.origin)].some((s) => s.toLowerCase().includes(wanted));
    const all = inspection.schedule.lifetimes;
    const shown = all.filter((life) => inspection.isInSight(life) && (!wanted || matches(life)));
    count.textContent =
      (shown.length < all.length ? `${grouped(shown.length)} of ` : "") + counted(all.length, "buffer");
    list.show(shown.toSorted(LIFETIME_ORDERS[order.value]));
  };
  search.addEventListener("input", refresh);
  order.addEventListener("change", refresh);
  inspection.watch(refresh);
  const hint =
    "From the step that allocates a buffer to the one that frees it. Bold bars are alive at the marked step.";
  return card("lifetimes", "Buffer lifetimes", hint, el("div.controls", search, order, count), list.element);
}
