// The picture of a finding whose case is a program: its lines, both results, and the graph around the stage at fault.

import { el } from "./dom.js";
import { card } from "./parts.js";

function programCard({ program, meeting }) {
  const role = (row) => (row === meeting?.write ? "write" : row === meeting?.read ? "read" : "");
  const line = (text, row) =>
    el(`div.line.${role(row)}`, el("code", text), role(row) && el("span.chip", `the ${role(row)}`));
  const hint =
    meeting && `It ${meeting.is_exact ? "goes wrong in just this way" : "also goes wrong there"} if ${meeting.how}.`;
  return card("program", "The program", hint, el("div.listing", program.map(line)));
}

function valueGrid(title, shown, other) {
  const last = shown.shape.at(-1) ?? 1;
  const cell = (text, i) => el(`span.${other && Number(text) !== Number(other.values[i]) ? "differs" : ""}`, text);
  return el(
    "div",
    el("p.hint", `${title}: ${shown.dtype}[${shown.shape.join(", ")}]`),
    el("div.values", { style: { "--columns": Math.min(Math.max(last, 1), 16) } }, shown.values.map(cell)),
  );
}

function valuesCard({ tensor, start, expected, actual }) {
  const isPart = expected.values.length < expected.shape.reduce((product, size) => product * size, 1);
  return card(
    "results",
    `Both results for ${tensor}`,
    isPart && `${expected.values.length} elements, from element ${start}.`,
    el("div.sides", valueGrid("Eager", expected), valueGrid("Compiled", actual, expected)),
  );
}

function stageSide(title, text, other) {
  const kept = new Set(other.split("\n"));
  const line = (row) => el(`div.line.${other && !kept.has(row) ? "changed" : ""}`, el("code", row));
  return text && el("div", el("p.hint", title), el("div.listing", text.trimEnd().split("\n").map(line)));
}

function stageCard({ stage, before, after, file, line }) {
  const sides = [stageSide("Before it", before, after), stageSide("After it", after, before)];
  return card("blame", `The stage at fault: ${stage}`, file && `${file}:${line}`, sides);
}

export function programCards(picture) {
  return [
    el("div.halves", programCard(picture), picture.value && valuesCard(picture.value)),
    picture.blame && stageCard(picture.blame),
  ];
}
