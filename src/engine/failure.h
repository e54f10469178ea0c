#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"

namespace peakfuzz {

class Case;
using CasePtr = std::shared_ptr<const Case>;

// The condition of a failure that looks like a catalogued bug, but that this bug's fix leaves. Only a cause that has
// this condition too covers it, so that no entry for the bug hides it.
inline constexpr std::string_view kOutlivesFix = "outlives the fix of a similar bug";

// Whether dropping stages of the pipeline `whole` can leave `part`.
bool within_pipeline(const std::string& part, const std::string& whole);

// What the failures of one fault have in common. Sizes and names are no part of it. Known files store these words, so
// the spelling of a symptom or a condition never changes.
struct Cause {
  std::string method;
  std::string check;
  std::string symptom;  // What goes wrong first. After a colon may come the detail, such as its direction.
  std::vector<std::string> conditions;  // Sorted. Features of the case and of the failing moment.
  // Its name in the catalogue, if any. The causes of one bug, method and check then count as one.
  std::string bug;

  // Whether `other` has this method, check and symptom, perhaps with more detail, or with more stages in its pipeline.
  bool covers_symptom(const Cause& other) const;
  // Whether `other` has this symptom and all these conditions, so that this cause could explain it.
  bool covers(const Cause& other) const;
  // Makes this cause cover its symptom with any detail.
  void drop_detail();
  // As a judge that knows no catalogue would give it.
  Cause without_bug() const;
  void add_conditions(const std::vector<std::string>& more);
  // A folder name.
  std::string id() const;
  // The symptom and the conditions, as a phrase.
  std::string description() const;

  Json json() const;
  static Cause from_json(const Field& object);
  bool operator==(const Cause& other) const;
};

// A check that failed on one case.
struct Failure {
  Cause cause;
  std::string headline;       // One sentence, with this case's names and figures.
  Json evidence;              // It is made and read through the types of evidence.h.
  bool hazard = false;        // Allowed, and so reported without failing the run.
  std::optional<Cause> root;  // An earlier failure of the same run that this one follows from.
  CasePtr reproducer;         // The case that shows it, if that is not the one that was judged.
};

}  // namespace peakfuzz
