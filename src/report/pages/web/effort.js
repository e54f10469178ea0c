// What a run covered, and what it left out.
import { el } from "./dom.js";
import { counted, grouped, shareText } from "./format.js";
import { card, facts, meter, table } from "./parts.js";

const COUNT_HEADINGS = new Map([
  ["methods", ["Method", "Runs"]],
  ["checks", ["Check", "Times applied"]],
  ["changes", ["Pass", "Cases changed"]],
  ["patched", ["Patched", "Calls or reads"]],
  ["patches", ["Patch", "Uses"]],
  ["workers", ["Workers", "Times"]],
]);

function countsTable([section, counts]) {
  const rows = Object.entries(counts);
  const most = rows.reduce((high, [, count]) => Math.max(high, count), 0);
  const [what, unit] = COUNT_HEADINGS.get(section) ?? [section, "Count"];
  const cells = ([name, count]) => [el("span.name", name), grouped(count), meter(count / most)];
  return rows.length > 0 && table([[what, "wide"], [unit, "number"], ""], rows, cells);
}

// A point is a line of the target's source, or a branch from it to the line `to`.
function reachedText(points, branches) {
  const all = points.filter((point) => (point.to !== undefined) === branches);
  const reached = all.filter((point) => point.reached).length;
  const share = all.length ? ` (${shareText(reached, all.length)})` : "";
  return `${grouped(reached)} of ${grouped(all.length)} ${branches ? "branches" : "lines"}${share}`;
}

function functionCoverage([name, points]) {
  const missed = points.filter((point) => !point.reached);
  const line = (point) =>
    `${String(point.line).padStart(5)}  ${point.to ? `branch to line ${point.to}` : point.source}`;
  const share = meter(1 - missed.length / points.length, missed.length ? "" : "good");
  return el(
    "details.function",
    el("summary", el("span.name.clip", name), el("span.hint", reachedText(points, true)), share),
    el("pre", missed.length ? `Not reached:\n${missed.map(line).join("\n")}` : "All of it was reached."),
  );
}

function sourceCoverage(points) {
  if (!points)
    return el("p.hint", "Lines and branches were not measured. With a PyTorch target, --coverage FILE does.");
  const functions = new Map();
  for (const point of points) {
    const name = `${point.file}: ${point.function}`;
    if (!functions.has(name)) functions.set(name, []);
    functions.get(name).push(point);
  }
  const headline = `The target's source: ${reachedText(points, true)}, and ${reachedText(points, false)}`;
  return [el("h3", headline), [...functions].map(functionCoverage)];
}

// What was left out, and why. Runs that share a gap give it once.
export function gapsOf(runs) {
  const gaps = runs.flatMap((run) => [
    ...(run.interrupted ? [["The rest of a run", `it was interrupted after ${counted(run.cases, "case")}`]] : []),
    ...run.not_tested.map((gap) => [gap.what, gap.why]),
  ]);
  return [...new Map(gaps.map((gap) => [gap.join(), gap])).values()];
}

export function runLine(run) {
  const how = ["suite", "engine", "seed"].filter((key) => run[key]).map((key) => `${key} ${run[key]}`);
  const effort = `${counted(run.cases, "case")} on ${run.target || "no target"} in ${run.seconds.toFixed(1)} s`;
  return how.length ? `${effort} (${how.join(", ")})` : effort;
}

function runCoverage(run) {
  const counts = Object.entries(run.counts).sort(([a], [b]) => (b === "methods") - (a === "methods"));
  // Those of `diagnose` stand at the top of the page.
  const remarks = run.graphs.length === 0 && run.remarks.map((remark) => el("p.hint", remark));
  return [remarks, el("div.halves", counts.map(countsTable)), sourceCoverage(run.coverage)];
}

export function effortCards(runs) {
  if (runs.length === 0)
    return card("gaps", "Not tested", "Unknown, as is the coverage: the folder has no summary.json.");
  const gaps = gapsOf(runs);
  const stale = runs
    .flatMap((run) => run.stale_known)
    .map((entry) => [`${entry.check} in ${entry.method}`, entry.symptom]);
  const scope = [
    gaps.length === 0 && "Nothing that was asked for was left out. ",
    "A run says nothing of other targets, suites, methods and checks than those under Coverage.",
    runs.every((run) => run.target.startsWith("native")) &&
      " The native target is peakfuzz's own code, and not PyTorch.",
  ];
  const folded = (run, i) => {
    const label = el("summary", `${run.link} ${runLine(run)}`);
    return el("details.run", { open: i === 0 }, label, runCoverage(run));
  };
  return [
    card("gaps", "Not tested", scope, gaps.length > 0 && facts(gaps)),
    stale.length > 0 && card("stale", "Known entries that no longer reproduce", "", facts(stale)),
    card("coverage", "Coverage", "", runs.length === 1 ? runCoverage(runs[0]) : runs.map(folded)),
  ];
}
