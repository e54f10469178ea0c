#include "src/suites/compile/suite_tools.h"

#include "src/suites/compile/checks.h"
#include "src/suites/compile/details.h"
#include "src/suites/compile/intake/logged_functions.h"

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

  std::vector<NamedText> cases_of_model(const std::string& folder, std::size_t most_nodes) const override {
    std::vector<NamedText> cases;
    for (const std::string& file : files_under(folder)) {
      if (file_name(file) != "fx_graph.txt") continue;
      for (LoggedFunctions::Part& part : functions_of_graph(read_text(file), most_nodes).parts)
        cases.push_back({file, std::move(part.text)});
    }
    return cases;
  }
};

}  // namespace

const SuiteTools& suite_tools() {
  static const CompileTools kTools;
  return kTools;
}

}  // namespace peakfuzz::compile
