// The symptoms of a broken order that hang a job, where others give a wrong value.
#pragma once

namespace peakfuzz::schedule {

inline constexpr const char* kConditionalsSwapped = "a value guard is broken: conditionals change order";
inline constexpr const char* kSendsSwapped = "a value guard is broken: sends and receives change order";
inline constexpr const char* kCommunicationMoved =
    "a value guard is broken: communication that looks like compute changes its place";
inline constexpr const char* kConditionalMoved = "a conditional with collectives changes its place";
inline constexpr const char* kSendMoved = "a send or a receive changes its place";

}  // namespace peakfuzz::schedule
