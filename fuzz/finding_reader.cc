#include "fuzz/target.h"
#include "src/engine/finding.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  return {.test_bytes = [](std::string_view input) {
    const std::string id = parse_finding(input, "input").cause.id();
    require(!id.contains('/') && !id.starts_with('.'), "an id is a plain file name");
  }};
}

}  // namespace peakfuzz
