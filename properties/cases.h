// A suite's generated cases for RapidCheck, which shrink by the suite's reductions.
#pragma once

#include <rapidcheck.h>

#include "src/base/random.h"
#include "src/engine/shrinks.h"
#include "src/engine/suite.h"

namespace peakfuzz {

// The suite must outlive the generator.
inline rc::Gen<CasePtr> cases_of(const Suite& suite) {
  return [&suite](rc::Random source, int /*size*/) {
    Random random(source.next());
    return rc::shrinkable::shrinkRecur(suite.generate(random), [&suite](const CasePtr& whole) {
      return rc::seq::filter(rc::seq::map(rc::seq::fromContainer(shrinks_of(*whole, suite.reductions())),
                                          [whole](const Shrink& shrink) { return shrink.apply(*whole); }),
                             [](const CasePtr& smaller) { return smaller != nullptr; });
    });
  };
}

}  // namespace peakfuzz
