// SARIF 2.1.0: a rule for each check, and a result for each cause.
#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "src/base/json.h"
#include "src/base/text.h"
#include "src/report/ci_formats.h"
#include "src/suites/suites.h"

namespace peakfuzz {
namespace {

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kRootName = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  std::string out;
  for (const char c : path) {
    const auto code = static_cast<unsigned char>(c);
    out += std::isalnum(code) != 0 || std::string_view("/-._~").contains(c) ? std::string(1, c) : text("%{:02X}", code);
  }
  return out;
}

// In a SARIF message, braces mark placeholders and brackets mark links, so a user's text has them escaped.
Json message(std::string_view raw) {
  const bool like_a_link = raw.contains("](");
  std::string out;
  for (const char c : raw) {
    if (c == '{' || c == '}') out += c;
    if (like_a_link && (c == '[' || c == ']' || c == '\\')) out += '\\';
    out += c;
  }
  return Json::object({{"text", out}});
}

Json physical_location(const SourcePlace& place, const std::string& root) {
  std::string_view path = place.file;
  if (path.starts_with(root)) path.remove_prefix(root.size());
  while (path.starts_with("./")) path.remove_prefix(2);
  const Json artifact = path.starts_with('/')
                            ? Json::object({{"uri", "file://" + percent_encoded(path)}})
                            : Json::object({{"uri", percent_encoded(path)}, {"uriBaseId", kRootName}});
  return Json::object({{"artifactLocation", artifact}, {"region", Json::object({{"startLine", place.line}})}});
}

Json result(const RunReport& run, const RunReport::Entry& entry, const std::string& root) {
  const SourcePlace minimized = {entry.path + "/case.json"};
  const SourcePlace* source = run.source_of(entry.cause.method);
  if (source == nullptr && !entry.path.empty()) source = &minimized;
  Json location = Json::object(
      {{"logicalLocations", Json::array({Json::object({{"name", entry.cause.method}, {"kind", "function"}})})}});
  if (source != nullptr) location.set("physicalLocation", physical_location(*source, root));

  const std::string cause = text("{}/{}", entry.suite, entry.id);
  // GitHub reads only the second of these. Without it, all causes at one line would become one alert.
  const Json fingerprints =
      Json::object({{"peakfuzzCause/v1", cause}, {"primaryLocationLineHash", text("{:016x}:1", stable_hash(cause))}});
  Json out = Json::object({{"ruleId", entry.cause.check},
                           {"level", entry.known    ? "note"
                                     : entry.hazard ? "warning"
                                                    : "error"},
                           {"message", message(text("{}: {} Cause: {}. The case has {}.", entry.title(), entry.headline,
                                                    entry.cause.description(), counted(entry.nodes, "node")))},
                           {"locations", Json::array({location})},
                           {"partialFingerprints", fingerprints},
                           {"occurrenceCount", std::max<std::int64_t>(entry.count, 1)},
                           {"properties", Json::object({{"suite", entry.suite}, {"report", entry.report()}})}});
  if (!entry.path.empty()) {
    out.set("relatedLocations",
            Json::array({Json::object({{"id", 1},
                                       {"message", message("The minimized case")},
                                       {"physicalLocation", physical_location(minimized, root)}})}));
  }
  // The standard wants this member on all results or on none.
  Json suppressions = Json::array();
  if (entry.known)
    suppressions.push(Json::object({{"kind", "external"}, {"justification", "A known file lists its cause."}}));
  return out.set("suppressions", std::move(suppressions));
}

Json invocation(const RunReport& run) {
  Json notifications = Json::array();
  const auto notify = [&](const char* level, const std::string& what) {
    notifications.push(Json::object({{"level", level}, {"message", message(what)}}));
  };
  if (!run.error.empty()) notify("error", run.error);
  notify("note", run.effort());
  for (const NotTested& gap : run.tally.not_tested) notify("warning", text("Not tested: {}: {}", gap.what, gap.why));
  return Json::object(
      {{"executionSuccessful", run.error.empty() && !run.interrupted}, {"toolExecutionNotifications", notifications}});
}

}  // namespace

std::string sarif_log(const RunReport& run, const std::string& folder) {
  const std::string root = folder.ends_with('/') ? folder : folder + '/';
  std::vector<std::string> checks;
  Json rules = Json::array();
  Json results = Json::array();
  for (const RunReport::Entry& entry : run.entries) {
    const std::string& check = entry.cause.check;
    if (!std::ranges::contains(checks, check)) {
      checks.push_back(check);
      const CheckInfo* info = find_check(check);
      const Json about = message(info == nullptr ? check : text("{}: {}", check, info->summary));
      rules.push(
          Json::object({{"id", check},
                        {"shortDescription", about},
                        {"fullDescription", about},
                        {"help", message("The finding's folder has the report, and `peakfuzz replay` takes it.")}}));
    }
    results.push(result(run, entry, root).set("ruleIndex", std::ranges::find(checks, check) - checks.begin()));
  }
  const Json driver = Json::object({{"name", "peakfuzz"}, {"version", kVersion}, {"rules", rules}});
  Json sarif_run =
      Json::object({{"tool", Json::object({{"driver", driver}})},
                    {"invocations", Json::array({invocation(run)})},
                    {"originalUriBaseIds",
                     Json::object({{kRootName, Json::object({{"uri", "file://" + percent_encoded(root)}})}})}});
  // An empty list would say that the analysis ran and found nothing, which closes a consumer's open alerts.
  if (run.cases != 0 || !run.entries.empty()) sarif_run.set("results", std::move(results));
  return Json::object({{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({sarif_run})}}).pretty();
}

}  // namespace peakfuzz
