// The Python package and the catalogue of bugs that this binary carries. The build generates the definition.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace peakfuzz {

struct EmbeddedFile {
  std::string_view path;  // Such as "peakfuzz/worker.py" or "bugs/ID/bug.json".
  std::string_view content;
};

std::span<const EmbeddedFile> python_package();

// Empty if there is none.
inline std::string_view embedded_file(std::string_view path) {
  const auto found = std::ranges::find(python_package(), path, &EmbeddedFile::path);
  return found != python_package().end() ? found->content : "";
}

}  // namespace peakfuzz
