#include <numeric>

#include "fuzz/target.h"
#include "src/base/archive.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

// Otherwise nearly every change to a header would end at its checksum.
std::string with_right_checksums(std::string tar) {
  constexpr std::size_t kBlock = 512;
  constexpr std::size_t kChecksum = 148;
  constexpr std::size_t kMagic = 257;
  for (std::size_t header = 0; header + kBlock <= tar.size(); header += kBlock) {
    if (tar.compare(header + kMagic, 5, "ustar") != 0) continue;
    tar.replace(header + kChecksum, 8, 8, ' ');
    const std::string_view block = std::string_view(tar).substr(header, kBlock);
    const unsigned sum =
        std::accumulate(block.begin(), block.end(), 0U, [](unsigned total, unsigned char c) { return total + c; });
    tar.replace(header + kChecksum, 7, text("{:07o}", sum));
  }
  return tar;
}

void read(std::string_view input) {
  const TempFolder folder;
  for (const std::string& file : unpack_archive(as_file(with_right_checksums(std::string(input))), folder))
    require(absolute_path(file).starts_with(folder.path() + '/') && path_exists(file), "each file is in the folder");
}

}  // namespace

FuzzTarget fuzz_target() { return {.test_bytes = read}; }

}  // namespace peakfuzz
