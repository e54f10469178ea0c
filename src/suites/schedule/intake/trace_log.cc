#include "src/suites/schedule/intake/trace_log.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;

// RFC 1321. A record states the MD5 of its payload, and nothing else tells whether the last one is whole.
std::string md5(std::string message) {
  const std::uint64_t bits = message.size() * 8;
  message += '\x80';
  message.append((120 - message.size() % 64) % 64, '\0');
  for (int byte = 0; byte < 8; ++byte) message += static_cast<char>(bits >> (8 * byte));
  constexpr std::array<int, 16> kShifts = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
  std::array<std::uint32_t, 64> sines{};
  for (int i = 0; i < 64; ++i) sines[i] = static_cast<std::uint32_t>(std::abs(std::sin(i + 1)) * 0x1p32);
  std::array<std::uint32_t, 4> state = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  static_assert(std::endian::native == std::endian::little);
  for (std::size_t block = 0; block < message.size(); block += 64) {
    std::array<std::uint32_t, 16> words{};
    std::memcpy(words.data(), &message[block], 64);
    auto [a, b, c, d] = state;
    for (int i = 0; i < 64; ++i) {
      const std::array mixes = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
      const std::array picks = {i, 5 * i + 1, 3 * i + 5, 7 * i};
      const std::uint32_t sum = a + mixes[i / 16] + sines[i] + words[picks[i / 16] % 16];
      a = std::exchange(d, std::exchange(c, b));
      b += std::rotl(sum, kShifts[i / 16 * 4 + i % 4]);
    }
    state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
  }
  std::string digest;
  for (const std::uint32_t word : state) digest += text("{:08x}", std::byteswap(word));
  return digest;
}

// Drops half a character from the end of UTF-16 text, and returns whether there was one.
bool drop_half_character(std::string& bytes) {
  if (bytes.size() < 4) return false;
  const bool little = bytes.starts_with("\xFF\xFE") || bytes[1] == 0;
  if (!little && !bytes.starts_with("\xFE\xFF") && bytes[0] != 0) return false;
  std::size_t size = bytes.size() / 2 * 2;
  if ((static_cast<unsigned char>(bytes[size - (little ? 1 : 2)]) & 0xFC) == 0xD8) size -= 2;
  const bool dropped = size != bytes.size();
  bytes.resize(size);
  return dropped;
}

// Where the stamp of a record, such as "V0102 03:", starts.
std::size_t stamp_in(std::string_view line) {
  constexpr std::string_view kShape = "0000 00:00:00";
  const auto fits = [](char seen, char wanted) { return wanted == '0' ? seen >= '0' && seen <= '9' : seen == wanted; };
  const auto found = std::ranges::search(line.substr(std::min<std::size_t>(1, line.size())), kShape, fits);
  return found.empty() ? std::string_view::npos : found.begin() - line.begin() - 1;
}

std::optional<std::int64_t> integer_in(const Json& record, std::string_view key) {
  const Json* value = record.find(key);
  return value != nullptr ? whole_number(value->line()) : std::nullopt;
}

std::string string_in(const Json& record, std::string_view key) {
  const Json* value = record.find(key);
  return value != nullptr && value->as<std::string>() != nullptr ? *value->as<std::string>() : "";
}

// A prefix names a process, such as [rank1]:, and may hold a time, which is never the same twice.
std::string without_clock(std::string_view prefix) {
  std::string kept;
  for (const std::string& word : split(prefix, ' ')) {
    const bool is_time = word.find_first_not_of("0123456789:.,+-/TZ[]") == std::string::npos &&
                         (word.find_first_of(".-/") != std::string::npos || std::ranges::count(word, ':') > 1);
    if (!is_time) kept += word + ' ';
  }
  return kept;
}

class LogReader {
 public:
  explicit LogReader(const std::function<void(const Artifact&)>& take) : take_(take) {}

  void add(std::string_view line, std::size_t number) {
    line.remove_prefix(line.rfind('\r') + 1);  // A progress bar leaves its text before ours.
    if (const std::size_t tab = line.find('\t'); tab != std::string_view::npos) {
      if (Stream* stream = stream_of(line.substr(0, tab))) return extend(*stream, line.substr(tab + 1), number);
    }
    const std::size_t object = line.find("] {\"");
    const std::size_t stamp = object == std::string_view::npos ? object : stamp_in(line.substr(0, object));
    if (stamp == std::string_view::npos) return;
    Json record;
    try {
      record = parse_json(line.substr(object + 2), "");
    } catch (const InputError&) {
      return;  // Another program's line, or the point at which the log was cut.
    }
    start(record, line.substr(0, stamp), number);
  }

  std::size_t finish() {
    for (Stream& stream : streams_) {
      stream.artifact.cut_short = !stream.followed && md5(std::move(stream.exact)) != stream.digest;
      take_(stream.artifact);
    }
    return records_;
  }

 private:
  // The lines of one process, and its latest payload.
  struct Stream {
    std::string prefix;
    Artifact artifact;
    std::string digest;
    std::string exact;  // The payload, without the empty lines that stand for others.
    std::size_t last_line = 0;
    bool followed = false;  // By another record, so whole.
  };

  Stream* stream_of(std::string_view prefix) {
    const auto found = std::ranges::find(streams_, without_clock(prefix), &Stream::prefix);
    return found == streams_.end() ? nullptr : &*found;
  }

  void start(const Json& record, std::string_view prefix, std::size_t number) {
    ++records_;
    Stream* stream = stream_of(prefix);
    if (stream != nullptr) stream->followed = true;
    if (record.find("has_payload") == nullptr) return;
    if (stream != nullptr) take_(stream->artifact);
    const Json::Member& kind = record.as<Json::Object>()->front();
    Artifact artifact = {.name = kind.key == "artifact" ? string_in(kind.value, "name") : kind.key,
                         .rank = integer_in(record, "rank"),
                         .line = number};
    if (const auto frame = integer_in(record, "frame_id"))
      artifact.compile = text("{}/{}", *frame, integer_in(record, "frame_compile_id").value_or(0));
    (stream != nullptr ? *stream : streams_.emplace_back()) = {.prefix = without_clock(prefix),
                                                               .artifact = std::move(artifact),
                                                               .digest = string_in(record, "has_payload"),
                                                               .last_line = number};
  }

  static void extend(Stream& stream, std::string_view line, std::size_t number) {
    stream.artifact.payload.append(number - stream.last_line - 1, '\n').append(line) += '\n';
    if (stream.last_line != stream.artifact.line) stream.exact += '\n';
    stream.exact += line;
    stream.last_line = number;
  }

  const std::function<void(const Artifact&)>& take_;
  std::vector<Stream> streams_;
  std::size_t records_ = 0;
};

}  // namespace

LogText read_log(const std::string& path) {
  const std::string source = path == "-" ? "standard input" : display(path);
  struct stat status{};
  // read_text() refuses a plain file past the limit without reading it.
  if (stat(path.c_str(), &status) == 0 && std::cmp_greater(status.st_size, kMaxFileBytes)) return {read_text(path)};
  // This reads plain bytes too.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) throw InputError(text("{}: cannot open: {}", source, std::strerror(errno)));
  std::string bytes;
  bytes.reserve(kChunkBytes);           // Doubling from here meets the limit exactly, and never asks for more.
  std::array<char, kChunkBytes> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
    if (bytes.size() + count > kMaxFileBytes)
      throw InputError(text("{}: larger than the limit of 1 GiB once unpacked", source));
    bytes.append(chunk.data(), count);
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) throw InputError(text("{}: cannot read: {}", source, std::strerror(errno)));
  if (error != Z_OK && error != Z_BUF_ERROR) throw InputError(text("{}: damaged gzip data", source));
  const bool cut_short = drop_half_character(bytes) || error == Z_BUF_ERROR;
  return {decode_text(std::move(bytes), source), cut_short};
}

std::size_t read_artifacts(const Passage& log, const std::function<void(const Artifact&)>& take) {
  LogReader reader(take);
  Lines lines(log);
  for (std::string_view line; lines.next(line);) reader.add(line, lines.number());
  return reader.finish();
}

}  // namespace peakfuzz::schedule::intake
