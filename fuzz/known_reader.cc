#include "fuzz/target.h"
#include "src/engine/known.h"

namespace peakfuzz {

FuzzTarget fuzz_target() {
  return {.test_bytes = [](std::string_view input) {
    const KnownFile known = KnownFile::parse(input, "input");
    const KnownFile again = KnownFile::parse(known.text(), "written");
    require(again.entries.size() == known.entries.size(), "rewriting keeps every entry");
    for (const KnownEntry& entry : known.entries) {
      require(again.match(entry.suite, {.cause = entry.cause}) != nullptr, "an entry matches its own cause");
    }
  }};
}

}  // namespace peakfuzz
