// The `peakfuzz.known` format: causes that must not fail a run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"
#include "src/engine/failure.h"

namespace peakfuzz {

struct KnownEntry {
  std::string suite;
  Cause cause;
  std::string note;
  Json example;  // A case that shows it, to tell when it is gone. May be null.
  Json stored;   // The entry as it was read, so that rewriting keeps a user's own fields.
};

struct KnownFile {
  std::vector<KnownEntry> entries;

  // Both throw InputError.
  static KnownFile read(const std::string& path);
  static KnownFile parse(std::string_view json_text, std::string_view source);
  std::string text() const;

  // Does nothing if that cause has an entry.
  void add(KnownEntry entry);
  // The entry that covers the failure, or else the failure that it follows from. Null if there is none. An entry that
  // names a bug covers the failures of that bug, in any suite, and no others.
  const KnownEntry* match(std::string_view suite, const Failure& failure) const;
};

}  // namespace peakfuzz
