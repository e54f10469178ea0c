#include "src/base/streams.h"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

namespace peakfuzz {

std::optional<int> inherited_descriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  int numbered = -1;  // As in /dev/fd/3.
  if (path.starts_with("/dev/fd/") || path.starts_with("/proc/"))
    std::from_chars(path.data() + path.rfind('/') + 1, path.data() + path.size(), numbered);
  for (const int descriptor : {numbered, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat opened{};
    if (fstat(descriptor, &opened) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  return inherited_descriptor(path) || std::filesystem::is_other(path, absent);
}

}  // namespace peakfuzz
