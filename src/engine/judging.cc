#include "src/engine/judging.h"

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace peakfuzz {

std::optional<Failure> failure_of(const Mishap& mishap, std::string_view method) {
  switch (mishap.type) {
    case Mishap::Type::kCrash:
      return Failure{{std::string(method), "crash", mishap.place, {}},
                     text("{} fails on a valid case: {}.", display(method), mishap.place),
                     Json::object({{"error", mishap.message}})};
    case Mishap::Type::kTimeout:
      return Failure{{std::string(method), "timeout", mishap.place, {}},
                     text("{} hangs on a valid case.", display(method)),
                     Json::object({{"error", mishap.message}, {"seconds", mishap.seconds}})};
    case Mishap::Type::kNotRun:
      break;
  }
  return std::nullopt;
}

std::vector<std::string> chosen_methods(const std::vector<std::string>& asked, const std::vector<std::string>& offered,
                                        std::string_view target) {
  std::vector<std::string> chosen;
  for (const std::string& method : asked.empty() ? offered : asked) {
    if (!std::ranges::contains(offered, method))
      throw InputError(
          text("no method is named {}; in this suite, {} has {}", quoted(method), target, join(offered, ", ")));
    if (!std::ranges::contains(chosen, method)) chosen.push_back(method);
  }
  return chosen;
}

void refuse_ranks_and_cost(const SuiteOptions& options) {
  if (options.ranks > 1 || options.cost)
    throw InputError(text("{} is for the schedule suite only", options.cost ? "--cost" : "--ranks"));
}

void refuse_unknown_fault(std::string_view name) {
  throw InputError(text("--plant: this suite has no fault named {}; see `peakfuzz list faults`", quoted(name)));
}

}  // namespace peakfuzz
