#include "src/suites/schedule/intake/trace_log.h"

#include <md5.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {
namespace {

// A record states the MD5 of its payload, and nothing else tells whether the last payload of a log is whole.
std::string md5(std::string_view bytes) {
  std::array<char, MD5_DIGEST_STRING_LENGTH> digits{};
  return MD5Data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), digits.data());
}

constexpr std::string_view kStampShape = "0000 00:00:00";

bool fits(char seen, char wanted) { return wanted == '0' ? seen >= '0' && seen <= '9' : seen == wanted; }

// Where the stamp of a record, such as "V0102 03:", starts.
std::size_t stamp_in(std::string_view line) {
  const auto found = std::ranges::search(line.substr(std::min<std::size_t>(1, line.size())), kStampShape, fits);
  return found.empty() ? std::string_view::npos : found.begin() - line.begin() - 1;
}

// Whether a line that is no record could be the start of one. Records have the level V.
bool starts_a_record(std::string_view line) {
  if (const std::size_t stamp = stamp_in(line); stamp != std::string_view::npos) {
    const std::size_t place_end = line.find(']', stamp);
    const std::string_view message = place_end == std::string_view::npos ? "" : trimmed(line.substr(place_end + 1));
    return line[stamp] == 'V' && (message.empty() || message.starts_with('{'));
  }
  const std::size_t level = line.rfind('V');
  if (level == std::string_view::npos || (level > 0 && !leading_word(line.substr(level - 1)).empty())) return false;
  const std::string_view rest = line.substr(level + 1);
  return std::ranges::equal(rest, kStampShape.substr(0, rest.size()), fits);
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

  // Returns whether the line is a whole record, or part of a payload.
  bool add(std::string_view line, std::size_t number) {
    line.remove_prefix(line.rfind('\r') + 1);  // A progress bar leaves its text before ours.
    if (const std::size_t tab = line.find('\t'); tab != std::string_view::npos) {
      if (Stream* stream = stream_of(line.substr(0, tab))) {
        extend(*stream, line.substr(tab + 1), number);
        return true;
      }
    }
    const std::size_t object = line.find("] {\"");
    const std::size_t stamp = object == std::string_view::npos ? object : stamp_in(line.substr(0, object));
    if (stamp == std::string_view::npos) return false;
    Json record;
    try {
      record = parse_json(line.substr(object + 2), "");
    } catch (const InputError&) {
      return false;  // Another program's line, or the point at which the log was cut.
    }
    start(record, line.substr(0, stamp), number);
    return true;
  }

  std::size_t finish() {
    for (Stream& stream : streams_) {
      // A payload that ends in a newline has a last line of just a tab, which goes when a log's end is trimmed.
      stream.artifact.cut_short =
          !stream.followed && md5(stream.exact) != stream.digest && md5(stream.exact + '\n') != stream.digest;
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
    const Json::MemberView kind = record.members().front();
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

LogExtent read_artifacts(const Passage& log, const std::function<void(const Artifact&)>& take) {
  LogReader reader(take);
  Lines lines(log);
  bool ends_in_a_record = false;
  for (std::string_view line; lines.next(line);) {
    if (!reader.add(line, lines.number()) && lines.rest().empty()) ends_in_a_record = starts_a_record(line);
  }
  return {reader.finish(), ends_in_a_record};
}

}  // namespace peakfuzz::schedule::intake
