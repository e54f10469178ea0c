#include "src/suites/compile/suite_tools.h"

#include "src/suites/compile/checks.h"
#include "src/suites/compile/details.h"

namespace peakfuzz::compile {
namespace {

class CompileTools final : public SuiteTools {
 public:
  // The evidence goes through its types, so that the page's script never meets a damaged one.
  Json picture(const StoredFinding& finding) const override {
    const Failure failure = {.evidence = finding.fields()["evidence"].json()};
    const auto facts = evidence_as<ProgramFacts>(failure);
    if (!facts) return {};
    Json picture = make_evidence(*facts);
    if (const auto value = evidence_as<ValueEvidence>(failure)) picture.set("value", make_evidence(*value));
    if (const auto blame = evidence_as<BlameEvidence>(failure)) picture.set("blame", make_evidence(*blame));
    return picture;
  }
};

}  // namespace

const SuiteTools& suite_tools() {
  static const CompileTools kTools;
  return kTools;
}

}  // namespace peakfuzz::compile
