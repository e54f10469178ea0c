// A folder of findings: the worst first, then the hazards, then what the run covered, then the history.
import { el } from "./dom.js";
import { effortCards, gapsOf, runLine } from "./effort.js";
import { findingChips, findingTitle } from "./finding_view.js";
import { counted, grouped } from "./format.js";
import { modelCards } from "./model_view.js";
import { card, facts, notice, table, tile } from "./parts.js";

// The anchor is the name of the finding's folder, so that a link still works after the page is written again.
export function findingAnchor(finding) {
  return `#finding=${encodeURIComponent(finding.link?.slice(0, -1) || finding.id)}`;
}

function findingRow(finding) {
  const sizes = [
    finding.nodes !== undefined && el("div", counted(finding.nodes, "node")),
    finding.count !== undefined && el("div", `seen in ${counted(finding.count, "case")}`),
  ];
  return el(
    `a.finding.severity-${finding.severity}`,
    { href: findingAnchor(finding) },
    el(
      "div",
      el("div.chips", el("b", findingTitle(finding)), findingChips(finding)),
      el("div", finding.headline),
      el(
        "div.hint",
        `Cause: ${finding.symptom}`,
        finding.conditions.length > 0 && ` [${finding.conditions.join(", ")}]`,
      ),
    ),
    el("div.hint.number", sizes),
  );
}

// The findings of one bug of the catalogue, the worst first. Each other finding stands alone.
function byBug(findings) {
  const confirmed = (finding) => finding.confirm?.confirmed === true;
  const needsSettings = (finding) => finding.catalogue?.default_settings === false;
  const sorted = findings.toSorted(
    (a, b) =>
      a.severity - b.severity ||
      a.known - b.known ||
      needsSettings(a) - needsSettings(b) ||
      confirmed(b) - confirmed(a) ||
      b.count - a.count,
  );
  return [...Map.groupBy(sorted, (finding) => finding.bug ?? finding).values()];
}

function bugRows(findings) {
  const [{ bug, catalogue, severity }] = findings;
  if (!bug) return findings.map(findingRow);
  const chips = catalogue && [
    el("span.chip", catalogue.default_settings ? "default settings" : "other settings"),
    el("span.chip", catalogue.has_fix ? "has a fix" : "no fix"),
  ];
  const heading = el(
    "summary",
    el("b", catalogue?.title ?? bug),
    chips,
    el("span.hint", `${bug}, ${counted(findings.length, "finding")}`),
  );
  return el(
    `details.bug.severity-${severity}`,
    heading,
    catalogue && el("p.hint", catalogue.why),
    findings.map(findingRow),
  );
}

function bySeverity(findings, severities) {
  const bugs = byBug(findings);
  return severities.map((severity, rank) => {
    const rows = bugs.filter(([worst]) => worst.severity === rank).map(bugRows);
    const heading = el("h3", el(`span.chip.severity-${rank}`, severity.name), el("span.hint", severity.meaning));
    return rows.length > 0 && [heading, rows];
  });
}

function runTitle(runs, findings) {
  const fresh = byBug(findings.filter((finding) => !finding.known)).length;
  if (fresh > 0) return counted(fresh, byBug(findings).length > fresh ? "new bug" : "bug");
  if (runs.some((run) => run.error)) return "The run proves nothing";
  if (runs.some((run) => run.comparison?.changes.some((change) => change.idle))) return "A pass now does nothing";
  return findings.length > 0 ? "No new findings" : "No findings";
}

function runTiles({ runs, severities }, findings, hazards) {
  const fresh = findings.filter((finding) => !finding.known);
  const worst = fresh.reduce((rank, finding) => Math.min(rank, finding.severity), severities.length);
  const bugs = byBug(findings);
  const wrong = bugs.filter(([finding]) => finding.severity === 0).length;
  const unknown = "the folder has no summary.json";
  const cases = runs.reduce((count, run) => count + run.cases, 0);
  const gaps = gapsOf(runs).length;
  return el(
    "div.tiles",
    tile("Wrong values", grouped(wrong), `of ${counted(bugs.length, "bug")}`, worst === 0 ? "worse" : ""),
    tile("Hazards", grouped(hazards.length), "allowed, but risky"),
    runs.length ? tile("Cases", grouped(cases), `in ${counted(runs.length, "run")}`) : tile("Cases", "?", unknown),
    runs.length
      ? tile("Not tested", grouped(gaps), gaps ? "listed below" : "of what was asked for")
      : tile("Not tested", "?", unknown),
  );
}

function comparisonCard({ before, after, changes }) {
  const cells = (change) => [el("span.name", change.method), el(change.idle ? "span.worse" : "span", change.what)];
  return card(
    "comparison",
    "Compared",
    "Only what differs between the two is listed.",
    facts([
      ["Before", before],
      ["After", after],
    ]),
    changes.length > 0 && table(["Method", ["What changed", "wide"]], changes, cells),
  );
}

export function runView(data) {
  const { runs, severities } = data;
  const latest = data.findings.filter((finding) => !finding.earlier);
  const [earlier, fixed] = [false, true].map((is) => data.findings.filter((f) => f.earlier && f.fixed === is));
  const [findings, hazards] = [false, true].map((hazard) => latest.filter((f) => f.hazard === hazard));
  const plants = new Set(latest.flatMap((finding) => finding.plants ?? []));
  const hazardHint = "These may be allowed or intended, so they fail a run only under --fail-on CHECK.";
  return [
    el("div.intro", el("h1", runTitle(runs, findings))),
    runs.length === 1 && el("p.headline", `${runLine(runs[0])}.`),
    runs.map((run) => run.error && notice("bad", el("b", "The run could not test its target: "), run.error)),
    data.problems.map((problem) => notice("bad", el("b", "Could not be read: "), problem)),
    plants.size > 0 &&
      notice("", `Faults were put into the target on purpose, with --plant: ${[...plants].join(", ")}.`),
    runs.map((run) => run.graphs.length > 0 && run.remarks.map((remark) => el("pre.remark", remark))),
    runTiles(data, findings, hazards),
    runs.map((run) => run.comparison && comparisonCard(run.comparison)),
    findings.length > 0 &&
      card(
        "findings",
        "Bugs",
        "The worst first. Open a bug of the catalogue to see its findings.",
        bySeverity(findings, severities),
      ),
    hazards.length > 0 && card("hazards", "Hazards", hazardHint, bySeverity(hazards, severities)),
    fixed.length > 0 && card("fixed", "Fixed", "Only the base shows these.", bySeverity(fixed, severities)),
    modelCards(runs),
    effortCards(runs),
    earlier.length > 0 &&
      card("history", "History", "Only earlier runs showed these.", bySeverity(earlier, severities)),
  ];
}
