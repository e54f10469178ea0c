#include "src/engine/known.h"

#include <algorithm>
#include <array>

#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::string_view kFormat = "peakfuzz.known";
constexpr int kFormatVersion = 1;
constexpr auto kFileFields = std::to_array<FieldName>({{"format"}, {"version"}, {"entries", "findings causes"}});
constexpr auto kEntryFields = std::to_array<FieldName>({{"suite"},
                                                        {"method", "pass"},
                                                        {"check"},
                                                        {"symptom"},
                                                        {"conditions", "when features"},
                                                        {"bug"},
                                                        {.name = "note", .is_label = true},
                                                        {"case", "example graph"}});

Json entry_json(const KnownEntry& entry) {
  if (!entry.stored.is_null()) return entry.stored;
  Json json = Json::object({{"suite", entry.suite}});
  const Json cause = entry.cause.json();
  for (const Json::MemberView& member : cause.members()) json.set(member.key, member.value);
  return json.set("note", entry.note).set("case", entry.example);
}

bool matches(const KnownEntry& entry, std::string_view suite, const Cause& cause) {
  if (!entry.cause.bug.empty()) return entry.cause.bug == cause.bug;
  return entry.suite == suite && entry.cause.covers(cause.bug.empty() ? cause : cause.without_bug());
}

}  // namespace

KnownFile KnownFile::read(const std::string& path) { return parse(read_text(path), display(path)); }

KnownFile KnownFile::parse(std::string_view json_text, std::string_view source) {
  const Json json = parse_json(json_text, source);
  const Field file(json, source);
  file.require_format(kFormat, kFormatVersion);
  refuse_near_misses(file, kFileFields);
  KnownFile known;
  for (const Field& entry : file["entries"].items()) {
    refuse_near_misses(entry, kEntryFields);
    const auto example = entry.find("case");
    known.entries.push_back({entry["suite"].string(), Cause::from_json(entry), entry.string("note", ""),
                             example ? example->json() : Json(), entry.json()});
  }
  return known;
}

std::string KnownFile::text() const {
  Json list = Json::array();
  for (const KnownEntry& entry : entries) list.push(entry_json(entry));
  return Json::object({{"format", kFormat}, {"version", kFormatVersion}, {"entries", list}}).pretty();
}

void KnownFile::add(KnownEntry entry) {
  const auto same = [&](const KnownEntry& other) { return other.suite == entry.suite && other.cause == entry.cause; };
  if (std::ranges::none_of(entries, same)) entries.push_back(std::move(entry));
}

const KnownEntry* KnownFile::match(std::string_view suite, const Failure& failure) const {
  const bool may_follow = failure.root && !std::ranges::contains(failure.cause.conditions, kOutlivesFix);
  for (const Cause* cause : {&failure.cause, may_follow ? &*failure.root : nullptr}) {
    const KnownEntry* best = nullptr;
    for (const KnownEntry& entry : entries) {
      if (cause == nullptr || !matches(entry, suite, *cause)) continue;
      if (best == nullptr || entry.cause.conditions.size() > best->cause.conditions.size()) best = &entry;
    }
    if (best != nullptr) return best;
  }
  return nullptr;
}

}  // namespace peakfuzz
