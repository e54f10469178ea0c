// Chooses the view from the page's data, and from the address.
import { el, fill } from "./dom.js";
import { findingView } from "./finding_view.js";
import { counted, plainText } from "./format.js";
import { graphView } from "./graph_view.js";
import { card, commandBox, facts, fileLink, fileLinks, notice } from "./parts.js";
import { findingAnchor, runView } from "./run_view.js";

// A captured graph states every setting, so they are folded away.
function targetLine({ target, settings }) {
  const stated = Object.entries(settings).map(([name, value]) => [name, plainText(value)]);
  if (stated.length === 0) return el("p.headline", `Target: ${target}, with the default settings.`);
  const summary = el("summary", `Target: ${target}, with ${counted(stated.length, "setting")} stated.`);
  return el("details.headline", summary, facts(stated));
}

function inspectionView(data) {
  const { comparison, finding } = data;
  const earlier = data.earlier?.map((name) => fileLink(`${name}/index.html`, name)).reverse();
  const notes = data.notes.map((note) => notice("", note));
  const { link, files, replay } = data;
  return [
    finding && findingView({ ...finding, link, files, replay }, data.severities),
    comparison && el("div.intro", el("h1", finding ? "The same graph under every method" : data.title)),
    !comparison && !finding && el("div.intro", el("h1", data.title)),
    comparison && targetLine(comparison),
    comparison && graphView(comparison),
    finding ? notes : card("folder", "Files", "", fileLinks(link, files), notes),
    !finding && card("replay", "Run every check on it", "", commandBox(replay)),
    earlier?.length > 0 && card("earlier", "Earlier in this folder", "", el("p.files", earlier)),
  ];
}

function currentView(data) {
  if (!data.runs) return inspectionView(data);
  // The folder itself may be the finding.
  if (data.findings.length === 1 && data.findings[0].link === "")
    return [data.problems.map((problem) => notice("bad", problem)), findingView(data.findings[0], data.severities)];
  const chosen = data.findings.find((finding) => findingAnchor(finding) === location.hash);
  return chosen ? [el("a.up", { href: "#" }, "← All findings"), findingView(chosen, data.severities)] : runView(data);
}

const pageData = JSON.parse(document.getElementById("data").textContent);
const pageBody = el("main");
const trail = el("span.clip.muted", pageData.runs ? "report " : "inspect ", pageData.title);
document.body.append(el("nav", el("div", el("b", "peakfuzz"), trail)), pageBody);
fill(pageBody, currentView(pageData));
addEventListener("hashchange", () => {
  fill(pageBody, currentView(pageData));
  scrollTo(0, 0);
});
