#include "src/base/archive.h"

#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz {
namespace {

constexpr std::size_t kBlock = 512;
constexpr std::size_t kMostEntries = 10'000;
constexpr std::size_t kMostNameBytes = 1 << 16;

// The fields of a ustar header.
struct Slot {
  std::size_t at;
  std::size_t length;
};
constexpr Slot kName = {0, 100};
constexpr Slot kMode = {100, 8};
constexpr Slot kOwner = {108, 8};
constexpr Slot kGroup = {116, 8};
constexpr Slot kSize = {124, 12};
constexpr Slot kTime = {136, 12};
constexpr Slot kChecksum = {148, 8};
constexpr Slot kType = {156, 1};
constexpr Slot kMagic = {257, 6};
constexpr Slot kVersion = {263, 2};
constexpr Slot kPrefix = {345, 155};

std::size_t padding(std::size_t size) { return (kBlock - size % kBlock) % kBlock; }

struct Header {
  std::string bytes = std::string(kBlock, '\0');

  std::string get(Slot slot) const { return bytes.substr(slot.at, strnlen(&bytes[slot.at], slot.length)); }
  void put(Slot slot, std::string_view value) { value.copy(&bytes[slot.at], slot.length); }
  void put(Slot slot, std::size_t value) { put(slot, text("{:0{}o}", value, slot.length - 1)); }

  std::optional<std::size_t> number(Slot slot) const {
    std::string digits = get(slot);
    std::erase(digits, ' ');
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 8);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
  }
  std::size_t checksum() const {
    std::size_t sum = 0;
    for (std::size_t i = 0; i < kBlock; ++i)
      sum += i >= kChecksum.at && i < kChecksum.at + kChecksum.length ? ' ' : static_cast<unsigned char>(bytes[i]);
    return sum;
  }
  bool valid() const { return get(kMagic).starts_with("ustar") && number(kChecksum) == checksum(); }
  // GNU tar's magic ends in a space, and it keeps other things where the prefix would be.
  std::string name() const {
    return get(kMagic) == "ustar" && !get(kPrefix).empty() ? get(kPrefix) + '/' + get(kName) : get(kName);
  }
};

void append_entry(std::string_view name, std::string_view type, std::string_view content, std::string& out) {
  constexpr std::size_t kYear2000 = 946'684'800;  // Some tar programs warn of a time of 0.
  Header header;
  header.put(kName, name);
  header.put(kType, type);
  header.put(kMagic, "ustar");
  header.put(kVersion, "00");
  for (const auto& [slot, value] : std::array<std::pair<Slot, std::size_t>, 5>{
           {{kMode, 0644}, {kOwner, 0}, {kGroup, 0}, {kSize, content.size()}, {kTime, kYear2000}}}) {
    header.put(slot, value);
  }
  header.put(kChecksum, header.checksum());
  out.append(header.bytes).append(content).append(padding(content.size()), '\0');
}

// zlib passes a file that is not gzipped through.
using Stream = std::unique_ptr<gzFile_s, int (*)(gzFile)>;
Stream open_stream(const std::string& path) { return {gzopen(path.c_str(), "rbe"), gzclose}; }

// The `path` among the records "LENGTH KEY=VALUE\n" of a pax header.
std::string pax_path(std::string_view records) {
  for (std::size_t length = 0; !records.empty(); records.remove_prefix(length)) {
    const auto [end, error] = std::from_chars(records.data(), records.data() + records.size(), length);
    const auto digits = static_cast<std::size_t>(end - records.data());
    if (error != std::errc() || length <= digits || length > records.size()) break;
    const std::string_view record = records.substr(digits, length - digits - 1);
    if (record.starts_with(" path=")) return std::string(record.substr(6));
  }
  return "";
}

class Unpacker {
 public:
  Unpacker(const std::string& path, std::string folder)
      : source_(display(path)), stream_(open_stream(path)), folder_(std::move(folder)) {
    if (stream_ == nullptr) fail(text("cannot open: {}", std::strerror(errno)));
  }

  std::vector<std::string> unpack() {
    std::string long_name;
    for (std::size_t entries = 0;; ++entries) {
      const Header header = {read(kBlock)};
      if (header.bytes == Header().bytes) break;
      if (entries == kMostEntries) fail(text("has more than the limit of {} entries", kMostEntries));
      const std::optional<std::size_t> size = header.number(kSize);
      if (!header.valid() || !size) fail(text("damaged archive: entry {} has no valid header", entries + 1));
      count(*size);
      const std::string type = header.get(kType);
      if (type == "x" || type == "g" || type == "L") {
        if (*size > kMostNameBytes) fail(text("damaged archive: the name of entry {} is too long", entries + 1));
        const std::string content = read(*size);
        if (type != "g") long_name = type == "x" ? pax_path(content) : content.substr(0, content.find('\0'));
      } else {
        extract(long_name.empty() ? header.name() : std::exchange(long_name, ""), type, *size);
      }
      read(padding(*size));
    }
    // gzip's checksum comes last.
    for (std::string rest(kChunk, '\0'); read_some(rest) != 0;) count(kChunk);
    return std::move(files_);
  }

 private:
  static constexpr std::size_t kChunk = 1 << 16;

  [[noreturn]] void fail(std::string_view problem) const { throw InputError(text("{}: {}", source_, problem)); }

  void count(std::size_t bytes) {
    total_ += bytes;
    if (total_ > kMaxFileBytes) fail("larger than the limit of 1 GiB once unpacked");
  }

  std::size_t read_some(std::string& bytes) {
    const int got = gzread(stream_.get(), bytes.data(), bytes.size());
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status != Z_OK) fail(status == Z_BUF_ERROR ? "damaged archive: cut short" : "damaged archive: bad gzip data");
    return got;
  }

  std::string read(std::size_t size) {
    std::string bytes(size, '\0');
    if (size != 0 && read_some(bytes) != size) fail("damaged archive: cut short");
    return bytes;
  }

  // The folder starts empty and never gets a link, so a name without `..` stays inside it.
  void extract(const std::string& name, const std::string& type, std::size_t size) {
    if (name.starts_with('/') || name.contains('\0') || std::ranges::contains(split(name, '/'), ".."))
      fail(text("the entry {} leads out of the archive's folder", quoted(name)));
    if (type == "5" && size == 0) return;
    if (!type.empty() && type != "0") fail(text("the entry {} is a link or a device, not a file", quoted(name)));
    const std::string path = folder_ + '/' + name;
    for (std::size_t slash = path.find('/', folder_.size() + 1); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      if (mkdir(path.substr(0, slash).c_str(), 0700) == 0) count(kChunk);
      if (slash - folder_.size() > 1000) fail(text("the entry {}... lies too deep", quoted(name.substr(0, 60))));
    }
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "wxe"), std::fclose);
    if (file == nullptr) fail(text("cannot unpack the entry {}: {}", quoted(name), std::strerror(errno)));
    for (std::size_t done = 0; done < size; done += kChunk) {
      const std::string chunk = read(std::min(kChunk, size - done));
      if (std::fwrite(chunk.data(), chunk.size(), 1, file.get()) != 1 || std::fflush(file.get()) != 0)
        throw HarnessError(text("cannot write {}: {}", display(path), std::strerror(errno)));
    }
    files_.push_back(path);
  }

  std::string source_;
  Stream stream_;
  std::string folder_;
  std::size_t total_ = 0;
  std::vector<std::string> files_;
};

}  // namespace

std::string tar_bytes(std::string_view folder, const std::vector<NamedText>& files) {
  std::string out;
  for (const NamedText& file : files) {
    const std::string name = text("{}/{}", folder, file.name);
    if (name.size() > kName.length) append_entry("././@LongLink", "L", name + '\0', out);
    append_entry(name, "0", file.content, out);
  }
  return out.append(2 * kBlock, '\0');
}

bool is_archive(const std::string& path) {
  // Looking into a pipe would take its bytes.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const Stream stream = open_stream(path);
  Header header;
  if (stream != nullptr) gzread(stream.get(), header.bytes.data(), kBlock);
  return header.valid();
}

std::vector<std::string> unpack_archive(const std::string& path, const TempFolder& into) {
  return Unpacker(path, into.path()).unpack();
}

}  // namespace peakfuzz
