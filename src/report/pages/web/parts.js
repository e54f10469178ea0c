// The pieces that all views are made of.
import { el, fill, percent } from "./dom.js";
import { grouped, originDetails, originText } from "./format.js";

export function card(name, title, hint, ...body) {
  return el(`section.card.${name}`, el("header", el("h2", title), hint && el("p.hint", hint)), body);
}

export function tile(label, value, detail, tone = "") {
  return el(`div.tile.${tone}`, el("div.hint", label), el("div.figure", value), el("div.hint", detail));
}

export function meter(share, tone = "") {
  return el(`span.meter.${tone}`, el("span", { style: { width: percent(share) } }));
}

export function kindChip(node) {
  return node.kind !== "compute" && el(`span.chip.${node.kind}`, node.kind.replace("_", " "));
}

export function originLabel(node) {
  return (
    node?.origin !== undefined && el("span.origin", { title: originDetails(node.origin) }, originText(node.origin))
  );
}

// A column is its heading, or [heading, classes]. Only the first rows exist until the reader asks for more.
export function table(columns, items, cellsOf, shown = 25) {
  const classes = columns.map((column) => (Array.isArray(column) ? column[1] : ""));
  const head = columns.map((column, i) => el(`th.${classes[i]}`, Array.isArray(column) ? column[0] : column));
  const row = (item) =>
    el(
      "tr",
      cellsOf(item).map((cell, i) => el(`td.${classes[i]}`, cell)),
    );
  const holder = el("div.table");
  const show = (count) => {
    const left = items.length - count;
    const more = el("button.more", { onclick: () => show(count + 200) }, `Show more (${grouped(left)} left)`);
    fill(
      holder,
      el("table", el("thead", el("tr", head)), el("tbody", items.slice(0, count).map(row))),
      left > 0 && more,
    );
  };
  show(shown);
  return holder;
}

// `orders` has a comparison for each name.
export function orderChoice(orders) {
  const options = Object.keys(orders).map((name) => el("option", name));
  return el("select", { "aria-label": "Order" }, options);
}

export function commandBox(command) {
  const code = el("code", command);
  const button = el("button", "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C";
    }
  });
  return el("div.command", code, button);
}

// The leading ./ keeps a name such as `javascript:x` a path.
export function fileLink(path, label) {
  return el("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, label);
}

export function fileLinks(folder, names) {
  return el(
    "p.files",
    names.map((name) => fileLink(folder + name, name)),
  );
}

export function notice(tone, ...body) {
  return el(`p.notice.${tone}`, body);
}

// Pairs of a label and a value. One without a value is left out.
export function facts(pairs) {
  return el(
    "dl.facts",
    pairs.filter(([, value]) => value).map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
}
