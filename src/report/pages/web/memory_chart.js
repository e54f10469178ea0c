// Handles the pointer and the keys on the memory chart. Hovering only moves elements, so the canvas is not repainted.
import { el, fill, percent } from "./dom.js";
import { bytesText, grouped } from "./format.js";
import { seriesColor } from "./inspection.js";
import { MARGIN, paintMemory } from "./memory_plot.js";
import { kindChip, originLabel } from "./parts.js";

function tooltipFor(inspection, step) {
  const node = inspection.schedule.nodeAt(step);
  const rows = inspection.schedules.map((schedule) => {
    const chosen = schedule === inspection.schedule;
    const { method } = chosen ? inspection.method : inspection.methods.find((m) => m.schedule === schedule.index);
    return el(
      `div.series.${chosen ? "chosen" : ""}`,
      el("span.swatch", { style: { background: seriesColor(schedule.index) } }),
      el("span.clip", method),
      el("span.number", bytesText(schedule.live[step])),
    );
  });
  return [el("div.clip", `Step ${grouped(step)}: `, el("b", node.name), " ", kindChip(node)), originLabel(node), rows];
}

// Pins a step, and shifts the visible range if the step lies outside it.
function pinStep(inspection, wanted) {
  const pinned = Math.min(inspection.steps - 1, Math.max(0, wanted));
  const [from, to] = inspection.range;
  const shift = Math.min(0, pinned - from) + Math.max(0, pinned + 1 - to);
  inspection.update({ pinned, range: [from + shift, to + shift] });
}

// Keeps the marked step in the middle, as far as the ends allow.
function zoomBy(inspection, factor) {
  const { range, steps, step } = inspection;
  const width = Math.min(steps, Math.max(2, Math.ceil((range[1] - range[0]) * factor)));
  const from = Math.min(steps - width, Math.max(0, step - Math.floor(width / 2)));
  inspection.update({ range: [from, from + width] });
}

export function memoryChart(inspection) {
  const canvas = el("canvas", { role: "img", "aria-label": "Memory over the steps" });
  const [pin, crosshair, brush] = [
    el("div.pin"),
    el("div.crosshair", { hidden: true }),
    el("div.brush", { hidden: true }),
  ];
  const tooltip = el("div.tooltip", { hidden: true });
  const inset = `${MARGIN.top}px ${MARGIN.right}px ${MARGIN.bottom}px ${MARGIN.left}px`;
  const area = el("div.area", { tabindex: 0, style: { inset } }, pin, crosshair, brush, tooltip);
  const zoomOut = () => inspection.update({ range: [0, inspection.steps] });
  const reset = el("button.reset", { onclick: zoomOut }, "Show all steps");

  const stepAt = (event) => {
    const [box, [from, to]] = [area.getBoundingClientRect(), inspection.range];
    return Math.min(to - 1, Math.max(from, from + Math.floor(((event.clientX - box.left) / box.width) * (to - from))));
  };
  let drag = null;
  const dragged = (event) => Math.abs(event.clientX - drag.x) > 5 && stepAt(event) !== drag.step;
  const draggedRange = (event) => [Math.min(drag.step, stepAt(event)), Math.max(drag.step, stepAt(event)) + 1];

  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, step: stepAt(event) };
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    const share = inspection.position(stepAt(event) + 0.5);
    crosshair.hidden = tooltip.hidden = false;
    crosshair.style.left = tooltip.style.left = percent(share);
    tooltip.classList.toggle("flipped", share > 0.5);
    fill(tooltip, tooltipFor(inspection, stepAt(event)));
    brush.hidden = !drag || !dragged(event);
    if (brush.hidden) return;
    const [from, to] = draggedRange(event).map((step) => inspection.position(step));
    Object.assign(brush.style, { left: percent(from), width: percent(to - from) });
  });
  const release = () => {
    drag = null;
    crosshair.hidden = tooltip.hidden = brush.hidden = true;
  };
  area.addEventListener("pointerup", (event) => {
    if (drag) inspection.update(dragged(event) ? { range: draggedRange(event) } : { pinned: stepAt(event) });
    release();
  });
  area.addEventListener("pointerleave", release);
  area.addEventListener("dblclick", zoomOut);
  area.addEventListener("keydown", (event) => {
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    if (factor && !event.ctrlKey && !event.metaKey) zoomBy(inspection, factor);
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    event.stopPropagation();
    pinStep(inspection, inspection.step + by * (event.shiftKey ? 10 : 1));
  });

  const paint = () => paintMemory(canvas, inspection);
  new ResizeObserver(paint).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  let painted = {};
  inspection.watch(() => {
    const share = inspection.position(inspection.step + 0.5);
    pin.hidden = inspection.pinned === null || share < 0 || share > 1;
    pin.style.left = percent(share);
    reset.hidden = inspection.range[1] - inspection.range[0] === inspection.steps;
    const { schedule, range } = inspection;
    if (schedule !== painted.schedule || String(range) !== String(painted.range)) paint();
    painted = { schedule, range };
  });
  return el("div.chart", canvas, area, reset);
}
