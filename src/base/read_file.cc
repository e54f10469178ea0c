#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;

[[noreturn]] void fail(const std::string& path, std::string_view problem) {
  throw InputError(text("{}: {}", source_name(path), problem));
}

[[noreturn]] void refuse_size(const std::string& path) { fail(path, "larger than the limit of 1 GiB once unpacked"); }

}  // namespace

FileContent read_file(const std::string& path, ReadOptions options) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(path, text("cannot open: {}", std::strerror(errno)));
  // gzread() passes a file that is not gzipped through. The stream owns the descriptor.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(descriptor, "rb"), gzclose);
  if (stream == nullptr) throw std::bad_alloc();
  struct stat status{};
  fstat(descriptor, &status);
  const std::size_t known_size = std::min<std::size_t>(status.st_size, options.first_bytes);
  if (known_size > kMaxFileBytes) refuse_size(path);

  std::string bytes;
  // From a power of two, growing by doubling meets the limit exactly, and never asks for more memory than that.
  bytes.reserve(std::bit_ceil(std::max(known_size, kChunkBytes)));
  std::array<char, kChunkBytes> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  int error = Z_OK;
  for (ssize_t count = 1; count != 0 && error == Z_OK;) {
    const std::size_t wanted = std::min(chunk.size(), options.first_bytes - bytes.size());
    count = options.gunzip ? gzread(stream.get(), chunk.data(), wanted) : read(descriptor, chunk.data(), wanted);
    // zlib reports data that is cut short along with its last bytes, and forgets that on the next call.
    gzerror(stream.get(), &error);
    if (error != Z_OK && error != Z_BUF_ERROR && error != Z_ERRNO) fail(path, "damaged gzip data");
    if (count < 0 || error == Z_ERRNO) fail(path, text("cannot read: {}", std::strerror(errno)));
    if (bytes.size() + count > kMaxFileBytes) refuse_size(path);
    bytes.append(chunk.data(), count);
  }
  return {std::move(bytes), error == Z_BUF_ERROR};
}

FileContent read_partial_text(const std::string& path) {
  FileContent file = read_file(path);
  // UTF-16 and UTF-32 start with a byte order mark, or else have a zero in their first character.
  const std::string_view start = std::string_view(file.bytes).substr(0, 2);
  if (start == "\xFF\xFE" || start == "\xFE\xFF" || start.contains('\0'))
    fail(path, "not UTF-8 text, and perhaps UTF-16; convert it, as `iconv -f UTF-16 -t UTF-8` does");
  if (file.bytes.starts_with("\xEF\xBB\xBF")) file.bytes.erase(0, 3);
  return file;
}

std::string read_text(const std::string& path) {
  FileContent file = read_partial_text(path);
  if (file.cut_short) fail(path, "damaged gzip data: cut short");
  return std::move(file.bytes);
}

std::string read_bytes(const std::string& path) { return read_file(path, {.gunzip = false}).bytes; }

}  // namespace peakfuzz
