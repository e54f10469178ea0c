#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;

[[noreturn]] void refuse_size(std::string_view source) {
  throw InputError(text("{}: larger than the limit of 1 GiB once unpacked", source));
}

std::string read_all(int descriptor, std::string_view source) {
  std::string bytes;
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    if (static_cast<std::size_t>(status.st_size) > kMaxFileBytes) refuse_size(source);
    bytes.reserve(status.st_size);
  } else {
    bytes.reserve(kChunkBytes);  // Doubling from here meets the limit exactly, and never asks for more.
  }
  std::array<char, kChunkBytes> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  while (const ssize_t count = read(descriptor, chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw InputError(text("{}: cannot read: {}", source, std::strerror(errno)));
    if (bytes.size() + count > kMaxFileBytes) refuse_size(source);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

// Returns the unpacked size, and appends the bytes to `out` if there is one.
std::size_t gunzip(std::string_view packed, std::string_view source, std::string* out) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::array<char, kChunkBytes> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (std::size_t total = 0;;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw InputError(text("{}: damaged gzip data: {}", source, stream.msg != nullptr ? stream.msg : "cut short"));
    }
    const std::size_t count = chunk.size() - stream.avail_out;
    total += count;
    if (total > kMaxFileBytes) refuse_size(source);
    if (out != nullptr) out->append(chunk.data(), count);
    if (status == Z_STREAM_END) {
      if (stream.avail_in == 0) return total;
      inflateReset(&stream);  // Concatenated members form one file.
    }
  }
}

void append_utf8(char32_t code, std::string& out) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLeads = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[tail] | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

std::string from_utf16(std::string_view bytes, bool big_endian, std::string_view source) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 2 > bytes.size()) throw InputError(text("{}: UTF-16 text is cut short", source));
    const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[at + (second ? 1 : 0)]); };
    return byte(!big_endian) << 8 | byte(big_endian);
  };
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xD800 && code < 0xE000) {
      at += 2;
      const char32_t low = unit(at);
      if (code >= 0xDC00 || low < 0xDC00 || low >= 0xE000) {
        throw InputError(text("{}: damaged UTF-16 text at byte {}", source, at));
      }
      code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    append_utf8(code, out);
  }
  return out;
}

}  // namespace

std::string decode_text(std::string bytes, std::string_view source) {
  if (bytes.starts_with("\x1F\x8B")) {
    // Measured first, so that a bomb is refused before it takes any memory.
    std::string unpacked;
    unpacked.reserve(gunzip(bytes, source, nullptr));
    gunzip(bytes, source, &unpacked);
    bytes = std::move(unpacked);
  }
  if (bytes.size() >= 4 && (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4)) || (bytes[0] | bytes[1]) == 0)) {
    throw InputError(text("{}: not UTF-8 or UTF-16 text; save it as UTF-8", source));
  }
  if (bytes.starts_with("\xFF\xFE") || (bytes.size() >= 2 && bytes[1] == 0)) {
    bytes = from_utf16(bytes, false, source);
  } else if (bytes.starts_with("\xFE\xFF") || (bytes.size() >= 2 && bytes[0] == 0)) {
    bytes = from_utf16(bytes, true, source);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::string read_text(const std::string& path) {
  if (path == "-") return decode_text(read_all(STDIN_FILENO, "standard input"), "standard input");
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(text("{}: cannot open: {}", display(path), std::strerror(errno)));
  const std::unique_ptr<int, void (*)(int*)> cleanup(&descriptor, [](int* open) { close(*open); });
  return decode_text(read_all(descriptor, display(path)), display(path));
}

}  // namespace peakfuzz
