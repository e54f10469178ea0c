// How often each cause was met, before minimizing.
//
// While a run goes on, a failure is counted under whichever finding covers it by then, which depends on the order of
// the cases. These counts share the failures out in hindsight, so shards that are merged count as one run does.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "src/base/field.h"
#include "src/base/json.h"
#include "src/engine/failure.h"

namespace peakfuzz {

class CauseCounts {
 public:
  void add(const Cause& cause, std::uint64_t count = 1);
  void add(const CauseCounts& other);
  // A long run never stops meeting new combinations of conditions, so from here on its caller counts broader causes.
  bool is_full() const { return combinations_ >= 20'000; }

  // For each of `causes`, the failures of which it is the narrowest cover. At least 1, since it was seen.
  std::vector<std::uint64_t> shares(std::span<const Cause> causes) const;

  // Whether `cause` covers a failure that none of `others` does.
  bool needs(const Cause& cause, std::span<const Cause> others) const;

  Json json() const;
  // Adds what json() gave. Throws InputError.
  void read(const Field& list);

 private:
  // A long run meets many thousands of combinations of a few dozen conditions, so each is a string of 0 and 1.
  struct Symptom {
    std::vector<std::string> conditions;
    std::map<std::string, std::uint64_t> counts;
  };

  template <class Visit>
  void for_each(const Visit& visit) const;

  // By method, check, symptom and bug.
  std::map<std::tuple<std::string, std::string, std::string, std::string>, Symptom> symptoms_;
  std::size_t combinations_ = 0;
};

}  // namespace peakfuzz
