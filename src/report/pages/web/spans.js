// A scrolling list of bars along the steps. Only the visible rows are built, so a long list is not slow.
import { el, fill, percent } from "./dom.js";
import { grouped } from "./format.js";
import { stepTicks } from "./memory_plot.js";

const ROW_HEIGHT = 26;
const ROWS_IN_SIGHT = 14;

// `describe` gives an item's `cells`, its `first` and `last` step, and its bar's `tone` and `title`.
export function spanList(inspection, headings, describe) {
  const axis = el("span.track.axis");
  const sheet = el("div.sheet");
  const scroller = el("div.scroller", { style: { "max-height": `${ROW_HEIGHT * ROWS_IN_SIGHT}px` } }, sheet);
  let items = [];
  const at = (step) => percent(inspection.position(step));

  const row = (item, index) => {
    const { cells, first, last, tone, title } = describe(item);
    const [from, to] = inspection.range;
    const place = { left: at(first), right: percent(1 - inspection.position(last + 1)) };
    const bar = last >= from && first < to && el(`span.bar.${tone}`, { title, style: place });
    const { step } = inspection;
    const pin = step >= from && step < to && el("span.pin", { style: { left: at(step + 0.5) } });
    const style = { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` };
    return el("div.span", { style }, cells, el("span.track", bar, pin));
  };
  const paint = () => {
    const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_HEIGHT) - 4);
    const rows = items.slice(first, first + ROWS_IN_SIGHT + 9).map((item, i) => row(item, first + i));
    fill(sheet, rows);
  };
  scroller.addEventListener("scroll", paint, { passive: true });

  return {
    element: el("div.spans", el("div.span.heading", headings, axis), scroller),
    show(shown) {
      items = shown;
      sheet.style.height = `${items.length * ROW_HEIGHT}px`;
      const ticks = stepTicks(inspection.range, 7);
      fill(
        axis,
        ticks.map((step) => el("span", { style: { left: at(step + 0.5) } }, grouped(step))),
      );
      paint();
    },
  };
}
