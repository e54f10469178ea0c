// Shows one finding of any suite, with its picture if the suite gave one.
import { el } from "./dom.js";
import { counted, plainText } from "./format.js";
import { card, commandBox, facts, fileLinks, notice } from "./parts.js";
import { programCards } from "./program_view.js";
import { stepperCard } from "./stepper.js";

function confirmationLabel({ confirmed }) {
  if (confirmed === null) return ["Confirmation undecided", ""];
  return confirmed ? ["Confirmed in a real compile", "bad"] : ["Not seen in a real compile", ""];
}

export function findingTitle(finding) {
  return [el("span.name", finding.check), " in ", el("span.name", finding.method)];
}

export function findingChips(finding) {
  const [confirmation, tone] = finding.confirm ? confirmationLabel(finding.confirm) : [];
  return [
    confirmation && el(`span.chip.${tone}`, confirmation),
    finding.known && el("span.chip", { title: "A known file lists it, so it does not fail a run" }, "known"),
    finding.fixed && el("span.chip", { title: "Only the base of the diff shows it" }, "fixed"),
    finding.earlier && !finding.fixed && el("span.chip", { title: "The latest run did not show it" }, "earlier run"),
  ];
}

function findingFacts(finding) {
  const settings = Object.entries(finding.settings ?? {}).map(([name, value]) => `${name}=${plainText(value)}`);
  // A real compile that shows the fault settles that it is real, whatever minimizing left of the case.
  const shapes = finding.realistic || finding.confirm?.confirmed ? "" : ", in shapes that the compiler does not emit";
  return facts([
    ["Bug", finding.catalogue ? `${finding.bug}: ${finding.catalogue.title}` : finding.bug],
    ["Cause", finding.symptom],
    ["Conditions", finding.conditions.join(", ")],
    ["Target", finding.target],
    ["Suite", finding.suite],
    ["Planted", finding.plants?.join(", ")],
    ["Patches", finding.patches?.join(", ")],
    ["Settings", settings.join(", ")],
    ["Case", finding.nodes !== undefined && counted(finding.nodes, "node") + shapes],
    ["Seen in", finding.count !== undefined && counted(finding.count, "case")],
  ]);
}

export function findingView(finding, severities) {
  const severity = severities[finding.severity];
  const [confirmation, tone] = finding.confirm ? confirmationLabel(finding.confirm) : [];
  const level = el(`span.chip.severity-${finding.severity}`, { title: severity.meaning }, severity.name);
  const hazard = finding.hazard && el("span.chip", { title: "Allowed, so it does not fail a run" }, "hazard");
  const replay = finding.replay
    ? [commandBox(finding.replay), fileLinks(finding.link, finding.files)]
    : notice("", "The summary lists this finding, but its folder is not here.");
  const report = el(
    "details",
    { open: !finding.picture?.program && !finding.picture?.frames.some((frame) => frame.failing && frame.truth) },
    el("summary", "report.txt"),
    el("pre", finding.report),
  );
  return [
    el("div.intro", el("div.chips", level, hazard, findingChips(finding)), el("h1", findingTitle(finding))),
    el("p.headline", finding.headline),
    confirmation && notice(tone, el("b", `${confirmation}. `), finding.confirm.why),
    finding.picture && (finding.picture.program ? programCards : stepperCard)(finding.picture),
    el(
      "div.halves",
      card(
        "replay",
        "Replay",
        `It ${finding.hazard ? "shows the hazard" : "exits 1"} for as long as the cause is there.`,
        replay,
      ),
      card("about", "Facts", "", findingFacts(finding)),
    ),
    finding.report && el("section.card.report", report),
  ];
}
