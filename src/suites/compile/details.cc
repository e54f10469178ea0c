#include "src/suites/compile/details.h"

#include <algorithm>
#include <cstdlib>

#include "src/base/text.h"
#include "src/suites/compile/checks.h"
#include "src/suites/compile/function/source.h"

namespace peakfuzz::compile {
namespace {

// 2 if the slipped function shows just what the failure does, 1 if it goes wrong in the same tensor, and otherwise 0.
int likeness(const Meaning& right, const Meaning& slipped, const Failure& failure) {
  const auto position = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(right.observed, name, &Observed::name) - right.observed.begin());
  };
  if (const auto sharing = evidence_as<SharingEvidence>(failure)) {
    const std::pair pair(position(sharing->first), position(sharing->second));
    if (pair.second == right.observed.size()) return 0;
    return std::ranges::contains(slipped.sharing, pair) != sharing->shared_in_eager ? 2 : 0;
  }
  const auto value = evidence_as<ValueEvidence>(failure);
  if (!value || position(value->tensor) == right.observed.size()) return 0;
  const std::size_t rank = evidence_as<RouteEvidence>(failure).value_or(RouteEvidence()).rank.value_or(0);
  const std::vector<double>& values = slipped.observed[position(value->tensor)].arrays.at(rank).values;
  const std::vector<std::string>& actual = value->actual.values;
  const auto same = [](const std::string& shown, double number) {
    return std::strtod(shown.c_str(), nullptr) == number;
  };
  const Observed& expected = right.observed[position(value->tensor)];
  if (!expected.is_known() || values == expected.arrays.at(rank).values) return 0;
  const bool fits = value->start + actual.size() <= values.size();
  return fits && std::equal(actual.begin(), actual.end(), values.begin() + static_cast<std::ptrdiff_t>(value->start),
                            same)
             ? 2
             : 1;
}

// A result that is put into its operand meets the next node that touches the operand's storage.
Slip with_both_sides(const FunctionCase& failing, Slip slip) {
  if (slip.type != Slip::Type::kInPlace) return slip;
  for (const Node& node : failing.function.nodes) {
    for (std::size_t i = 0; i < node.reads.size() && node.id > slip.writer && !node.op->is_view(); ++i) {
      if (failing.meaning.types.at(node.reads[i]).storage != slip.storage) continue;
      (i < node.written() ? slip.writer : slip.reader) = node.id;
      return slip;
    }
  }
  return slip;
}

std::optional<Meeting> find_meeting(const FunctionCase& failing, const Failure& failure,
                                    const std::vector<SourceLine>& lines) {
  constexpr std::size_t kMostSlipsTried = 200;
  const auto line_of = [&](Id node) {
    return static_cast<std::size_t>(std::ranges::find(lines, node, &SourceLine::node) - lines.begin());
  };
  std::optional<Meeting> best;
  const std::vector<Slip>& slips = failing.meaning.slips;
  for (const Slip& slip : std::span(slips).first(std::min(slips.size(), kMostSlipsTried))) {
    const std::optional<Meaning> slipped = interpret(failing.function, slip);
    const int score = slipped ? likeness(failing.meaning, *slipped, failure) : 0;
    if (score == 0 || (best && score == 1)) continue;
    const Slip met = with_both_sides(failing, slip);
    const std::string how = slip.type == Slip::Type::kLateRead ? "the read sees a write that comes after it"
                            : slip.type == Slip::Type::kEarlyRead
                                ? "the read misses a write that comes before it"
                                : text("{} is computed in the storage of {}", failing.function.name(slip.writer),
                                       failing.function.name(failing.function.node(slip.writer).reads[0]));
    best = {line_of(met.reader), line_of(met.writer), how, score == 2};
    if (score == 2) break;
  }
  return best;
}

std::string values_table(const Excerpt& excerpt, const Excerpt& other) {
  constexpr std::int64_t kWidest = 16;
  const std::int64_t last = excerpt.shape.empty() ? 1 : excerpt.shape.back();
  const auto width = static_cast<std::size_t>(last <= kWidest ? std::max<std::int64_t>(last, 1) : kWidest);
  std::vector<std::vector<std::string>> rows;
  for (std::size_t i = 0; i < excerpt.values.size(); ++i) {
    if (i % width == 0) rows.emplace_back();
    const bool differs = i >= other.values.size() || std::strtod(other.values[i].c_str(), nullptr) !=
                                                         std::strtod(excerpt.values[i].c_str(), nullptr);
    rows.back().push_back(excerpt.values[i] + (differs ? "*" : ""));
  }
  if (!rows.empty()) rows.back().resize(rows.front().size());
  return table(rows);
}

}  // namespace

std::string blame_text(const BlameEvidence& blame) {
  std::string out = text("The stage at fault is {}{}.\n", display(blame.stage),
                         blame.file ? text(", in {}:{}", display(*blame.file), blame.line.value_or(1)) : "");
  if (!blame.before.empty()) out += "\nBefore it:\n" + indented(blame.before);
  if (!blame.after.empty()) out += "\nAfter it:\n" + indented(blame.after);
  return out;
}

Explanation explain_failure(const FunctionCase& failing, const Failure& failure) {
  const std::vector<SourceLine> lines = program_lines(failing.function, failing.meaning);
  ProgramFacts facts = {.meeting = find_meeting(failing, failure, lines), .live_bytes = failing.meaning.peak_bytes};
  std::string out = "The program:\n";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool reads = facts.meeting && facts.meeting->read == i;
    const bool writes = facts.meeting && facts.meeting->write == i;
    out += text("  {}{}\n", facts.program.emplace_back(lines[i].text),
                writes  ? "  # the write"
                : reads ? "  # the read"
                        : "");
  }
  if (facts.meeting) {
    out += text("\nIt {} if {}.\n", facts.meeting->is_exact ? "goes wrong in just this way" : "also goes wrong there",
                facts.meeting->how);
  }
  if (const auto value = evidence_as<ValueEvidence>(failure)) {
    const std::string from = value->start == 0 ? "" : text(", from element {}", value->start);
    out += text("\n{} in eager mode{}:\n{}Compiled, with * where it differs:\n{}", value->tensor, from,
                values_table(value->expected, value->expected), values_table(value->actual, value->expected));
  }
  if (evidence_as<ValueEvidence>(failure) && failing.function.groups() != 0) {
    out +=
        "\nThese values are from simulated ranks, where a buffer that is touched while its collective is in flight\n";
    out += "gives nan, or 113 in an integer.\n";
  }
  if (const auto order = evidence_as<OrderEvidence>(failure)) {
    out += text("\nThe collectives {}:\n{}", order->ranks_agree ? "when compiled" : "on rank 0",
                indented(join(order->order, "\n")));
    out += text("{}:\n{}", order->ranks_agree ? "In eager mode" : "On rank 1", indented(join(order->other, "\n")));
  }
  if (const auto error = evidence_as<ErrorEvidence>(failure)) out += text("\n{}\n", error->error);
  if (const auto blame = evidence_as<BlameEvidence>(failure)) out += '\n' + blame_text(*blame);
  return {out, {}, make_evidence(std::move(facts)).set("settings", failing.function.settings)};
}

}  // namespace peakfuzz::compile
