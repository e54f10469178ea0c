#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace peakfuzz {

// Why a target gave no answer.
struct TargetError {
  enum class Type : std::uint8_t { kCrash, kTimeout, kNotRun };
  Type type = Type::kCrash;
  std::string place;  // What crashes of one cause have in common, such as the exception's type and frame.
  std::string message;
  double seconds = 0;                           // How long a timeout waited.
  std::optional<std::string> exception, frame;  // As the worker's reply names them.
};

}  // namespace peakfuzz
