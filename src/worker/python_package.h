// The Python package that this binary carries. The build generates the definition from src/python/peakfuzz.
#pragma once

#include <span>
#include <string_view>

namespace peakfuzz {

struct EmbeddedFile {
  std::string_view path;  // Such as "peakfuzz/worker.py".
  std::string_view content;
};

std::span<const EmbeddedFile> python_package();

}  // namespace peakfuzz
