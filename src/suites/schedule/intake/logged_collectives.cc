#include "src/suites/schedule/intake/logged_collectives.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {
namespace {

// PyTorch puts the rank into the name of its log. That outlives a copy, which a record's own rank need not.
std::optional<std::int64_t> rank_in_name(const std::string& source) {
  constexpr std::string_view kMark = "trace_rank_";
  const std::string name = file_name(source);
  if (!name.contains(kMark)) return std::nullopt;
  const std::string rest = name.substr(name.find(kMark) + kMark.size());
  return whole_number(rest.substr(0, rest.find_first_not_of("0123456789")));
}

std::string difference(const LoggedCollectives& first, const LoggedCollectives& other) {
  const auto [ours, theirs] = std::ranges::mismatch(first.calls, other.calls);
  const auto deed = [](const LoggedCollectives& of, auto call) {
    return text("rank {} issues {} ({}:{})", of.rank, call == of.calls.end() ? "no more" : display(*call), of.source,
                of.line);
  };
  return text("At collective {} of graph {}, {}, but {}.", ours - first.calls.begin() + 1, display(first.compile),
              deed(first, ours), deed(other, theirs));
}

}  // namespace

LoggedCollectives read_collectives(const Artifact& artifact, const std::string& source) {
  LoggedCollectives logged = {source, artifact.line, rank_in_name(source).value_or(artifact.rank.value_or(0)),
                              artifact.compile};
  const std::string place = text("{}:{}", source, artifact.line);
  const Json kernels = parse_json(artifact.payload, place);
  for (const Field& kernel : Field(kernels, place).items()) {
    // As in torch.ops._c10d_functional.all_reduce_.default. Whether a call works in place is the compiler's choice.
    const std::vector<std::string> words = split(kernel.json().is_null() ? "" : kernel.string(), '.');
    std::string call = words.size() > 3 ? words[3] : join(words, ".");
    for (const std::string_view form : {"_out", "_"})
      call.resize(call.size() - (call.ends_with(form) ? form.size() : 0));
    const auto names = [&](std::string_view word) { return call.contains(word); };
    if (!std::ranges::any_of(std::array{"wait", "send", "recv", "p2p"}, names)) logged.calls.push_back(std::move(call));
  }
  return logged;
}

LoggedRanks compare_logs(const std::vector<LoggedCollectives>& logged) {
  LoggedRanks result;
  std::map<std::int64_t, std::string> sources;
  std::map<std::pair<std::int64_t, std::string>, std::size_t> seen;
  // A forward graph and its backward have one compile id.
  std::map<std::pair<std::string, std::size_t>, std::map<std::int64_t, const LoggedCollectives*>> graphs;
  for (const LoggedCollectives& one : logged) {
    if (const std::string& source = sources.emplace(one.rank, one.source).first->second; source != one.source)
      return {.gaps = {text("{} and {} are both of rank {}; import one run at a time", source, one.source, one.rank)}};
    graphs[{one.compile, seen[{one.rank, one.compile}]++}][one.rank] = &one;
  }
  result.ranks = sources.size();
  for (const auto& [graph, by_rank] : graphs) {
    if (by_rank.size() < sources.size())
      result.gaps.push_back(
          text("only {} of {} logged graph {}", by_rank.size(), counted(sources.size(), "rank"), display(graph.first)));
    result.compared += by_rank.size() > 1 ? 1 : 0;
    const LoggedCollectives& first = *by_rank.begin()->second;
    const auto other = std::ranges::find_if(by_rank, [&](const auto& own) { return own.second->calls != first.calls; });
    if (other != by_rank.end()) result.differences.push_back(difference(first, *other->second));
  }
  return result;
}

}  // namespace peakfuzz::schedule::intake
