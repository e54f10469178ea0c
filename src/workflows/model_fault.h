// Turns a fault of a user's model into a finding. src/python/peakfuzz/_diagnose has found and shrunk it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/evidence.h"
#include "src/engine/summary.h"
#include "src/suites/compile/checks.h"
#include "src/workflows/options.h"

namespace peakfuzz {

struct ModelFault {
  struct Place {
    std::string node;
    std::string source;
    std::string code;
    std::string module;
    EVIDENCE_FIELDS(node, source, code, module)
  };

  std::string check;
  std::string symptom;
  std::string headline;  // Of the whole graph.
  std::size_t operations = 0;
  std::optional<std::string> error;
  std::optional<std::string> caveat;
  // These are there if it was shrunk.
  std::optional<std::string> program;
  std::optional<std::vector<Place>> places;
  std::optional<compile::BlameEvidence> blame;
  std::optional<std::string> avoid;  // An argument of torch.compile.
  std::optional<std::string> bug;    // The one whose fix mends it.
  std::optional<std::string> repro;
  std::optional<Json> function;  // The same operations, if a function can hold them.
  std::optional<Json> settings;
  EVIDENCE_FIELDS(check, symptom, headline, operations, error, caveat, program, places, blame, avoid, bug, repro,
                  function, settings)
};

struct ModelGraph {
  std::string name;
  std::size_t operations = 0;
  std::string target;
};

// Where the compile suite shows the same fault in the function, the finding is one of that suite's, minimized further.
void add_model_fault(const ModelFault& fault, const ModelGraph& graph, const FindingFiles& files, Summary& summary,
                     Listener& listener);

}  // namespace peakfuzz
