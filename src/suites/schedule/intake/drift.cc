#include "src/suites/schedule/intake/drift.h"

#include <algorithm>
#include <map>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"
#include "src/suites/schedule/intake/ir_dump.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/memory/plan.h"

namespace peakfuzz::schedule::intake {
namespace {

constexpr std::size_t kMostRows = 40;

// The report names the move, describes the nodes that moved, and then prints every node with its figures.
class ReportReader {
 public:
  ReportReader(const Passage& passage, Drift& drift) : passage_(passage), lines_(passage), drift_(drift) {
    // A last line without a newline may have been cut in a figure, unless it closes a pair of them.
    const auto is_whole = [](std::string_view rest) { return rest.contains('\n') || trimmed(rest).ends_with(')'); };
    for (std::string_view line; !nodes_ended() && is_whole(lines_.rest()) && lines_.next(line);) add(trimmed(line));
    if (drift.candidate.empty() || drift.group.empty() || !has_peaks_)
      passage.fail(passage.first_line, "the recompute error ends before it has named the move and its peaks");
  }

  bool nodes_ended() const { return total_ != 0 && steps_.size() == total_; }
  const std::vector<Drift::Row>& steps() const { return steps_; }
  Passage nodes() const {
    return {nodes_.substr(0, nodes_.size() - lines_.rest().size()), passage_.source, nodes_line_};
  }

 private:
  Bytes figure(std::optional<std::string_view> digits) const {
    const auto value = whole_number(digits.value_or(""));
    if (!value) passage_.fail(lines_.number(), "a figure is missing or not a whole number");
    if (*value > kMaxTotalBytes || *value < -kMaxTotalBytes)
      passage_.fail(lines_.number(), "a figure is past the limit of 2^62 bytes");
    return *value;
  }

  Step pair(std::string_view line) const { return {figure(between(line, ":(", ",")), figure(between(line, ",", ")"))}; }

  void add(std::string_view line) {
    if (line.starts_with("ITERATIVE ") && drift_.complaint.empty()) {
      drift_.complaint = line;
    } else if (drift_.candidate.empty() && consume(line, "CANDIDATE:")) {
      drift_.candidate = line;
    } else if (consume(line, "GROUP:")) {
      drift_.group = split(line, '~');
    } else if (consume(line, "PEAK_MEMORY_BEFORE:")) {
      drift_.tracked_peak = figure(line);
    } else if (consume(line, "PEAK_MEMORY_AFTER_SWAP:")) {
      drift_.estimated_peak = figure(line);
      has_peaks_ = true;
    } else if (line.starts_with("NEW_PEAK:")) {
      total_ = figure(between(line, "/", "]"));
    } else if (line == "SNODE[0]") {
      nodes_ = lines_.rest();
      nodes_line_ = lines_.number() + 1;
    } else {
      add_figures(line);
    }
  }

  void add_figures(std::string_view line) {
    const bool of_group = line.starts_with("GROUP_NODE[");
    if (line.starts_with("CANDIDATE_ITER_CURR_MEMORY:") || line.starts_with("ITER_cur_mem:") ||
        (of_group && line.contains("] ITER_GNM["))) {
      tracked_ = pair(line);
    } else if (line.starts_with("CANDIDATE_NEW__CURR_MEMORY:")) {
      drift_.rows.push_back({drift_.candidate, tracked_, pair(line)});
    } else if (of_group && line.contains("] ESTM_GNM[")) {
      drift_.rows.push_back({std::string(between(line, "_GNM[", "]").value_or("")), tracked_, pair(line)});
    } else if (line.starts_with("ESTM_cur_mem:")) {
      steps_.push_back({std::exchange(node_, ""), tracked_, pair(line)});
    } else if (nodes_line_ != 0 && node_.empty() && has_ir_nodes(line)) {
      node_ = leading_word(line);
    }
  }

  const Passage& passage_;
  Lines lines_;
  Drift& drift_;
  bool has_peaks_ = false;
  std::size_t total_ = 0;
  std::string_view nodes_;
  std::size_t nodes_line_ = 0;
  std::string node_;
  Step tracked_;
  std::vector<Drift::Row> steps_;
};

Timeline timeline_of(const IrDump& dump) {
  const Graph graph = graph_of(dump, "").graph;
  return estimate_timeline(Plan(graph), starting_order(graph));
}

// Makes the inputs that die in one step free `bytes` between them. Returns false if the split is a guess.
bool share_out(Bytes bytes, const std::vector<std::pair<std::string_view, IrDump::Input*>>& dying) {
  for (const bool with_tangents : {false, true}) {
    std::vector<IrDump::Input*> unsized;
    Bytes rest = bytes;
    for (const auto& [name, input] : dying) {
      input->freeable = with_tangents || !name.starts_with("tangents");
      if (input->freeable && !input->size) unsized.push_back(input);
      if (input->freeable && rest >= 0) rest -= input->size.value_or(0);
    }
    if (rest < 0 || (rest > 0 && unsized.empty())) continue;
    for (IrDump::Input* input : unsized) input->size = std::exchange(rest, 0);
    return unsized.size() < 2;
  }
  for (const auto& [name, input] : dying) input->size = std::exchange(bytes, 0);
  return dying.size() < 2;
}

// The nodes don't say how large every input is, or which may be freed. But whatever a step frees beyond the graph's own
// buffers must be the inputs that it reads last.
void size_inputs_by_figures(IrDump& dump, const std::vector<Drift::Row>& rows) {
  std::map<std::string_view, std::size_t> last_reader;
  for (std::size_t step = 0; step < dump.nodes.size(); ++step) {
    for (const IrDump::Dependency& read : dump.nodes[step].dependencies) {
      if (!read.fake && dump.inputs.contains(read.name)) last_reader[read.name] = step;
    }
  }
  std::map<std::size_t, std::vector<std::pair<std::string_view, IrDump::Input*>>> dying;
  for (auto& [name, input] : dump.inputs) {
    input.freeable = false;
    if (!is_never_freed(dump.bare(name)) && last_reader.contains(name))
      dying[last_reader[name]].emplace_back(dump.bare(name), &input);
  }
  const Timeline own = timeline_of(dump);
  const auto freed = [](const Step& step) {
    return std::max<Bytes>(step.after_alloc, 0) - std::max<Bytes>(step.after_free, 0);
  };
  std::vector<std::string> guessed;
  for (const auto& [step, inputs] : dying) {
    const Bytes bytes = std::max<Bytes>(freed(rows[step].estimated) - freed(own[step]), 0);
    if (!share_out(bytes, inputs)) guessed.push_back(dump.nodes[step].name);
  }
  std::erase_if(dump.notes, [](const std::string& note) { return note.contains("tangents"); });
  if (!guessed.empty())
    dump.notes.push_back(text("Only the sum is known of the inputs that die in each of {}.", some_of(guessed)));
  if (!std::ranges::equal(timeline_of(dump), rows, {}, {}, &Drift::Row::estimated))
    dump.notes.emplace_back(
        "The graph's timeline differs from the log's re-estimation, so some lifetime is not exact.");
}

void undo_move(IrDump& dump, const Drift& drift) {
  const auto place = [&](const std::string& name) {
    const auto found = std::ranges::find(dump.nodes, name, &IrDump::Node::name);
    if (found == dump.nodes.end()) throw InputError(text("{} moved, but is not among the nodes", display(name)));
    return found;
  };
  const auto candidate = place(drift.candidate);
  const auto first = std::min(place(drift.group.front()), place(drift.group.back()));
  const auto last = std::max(place(drift.group.front()), place(drift.group.back()));
  if (candidate > last) std::rotate(first, candidate, candidate + 1);
  if (candidate < first) std::rotate(candidate, candidate + 1, last + 1);
}

bool differs(const Drift::Row& row) { return row.tracked != row.estimated; }

}  // namespace

Drift parse_drift(const Passage& passage, std::string_view method, const Hints& hints, const std::string& name) {
  Drift drift = {.method = std::string(method), .source = text("{}:{}", passage.source, passage.first_line - 1)};
  const ReportReader reader(passage, drift);
  if (!reader.nodes_ended()) {
    drift.why_no_graph = "the list of nodes is missing or cut short";
    return drift;
  }
  drift.rows = reader.steps();
  drift.has_all_steps = true;
  try {
    IrDump dump = parse_ir_dump(reader.nodes(), hints);
    if (dump.nodes.size() != drift.rows.size()) throw InputError("the figures are not those of the nodes");
    size_inputs_by_figures(dump, drift.rows);
    undo_move(dump, drift);
    // The drift needs the order that the pass had reached, whatever that breaks.
    drift.before_move = graph_of(dump, name);
    drift.before_move->broken = broken_edges(dump);
    drift.before_move->source = drift.source;
  } catch (const InputError& error) {
    drift.why_no_graph = error.what();
  }
  return drift;
}

std::string Drift::headline() const {
  const auto first = std::ranges::find_if(rows, differs);
  const std::string move = text("After {} changed places with {}", display(candidate), some_of(group));
  if (first == rows.end())
    return text("{}, the tracked peak is {} B, but a full re-estimation gives {}.", move, tracked_peak, estimated_peak);
  const bool allocating = first->tracked.after_alloc != first->estimated.after_alloc;
  const auto figure = [&](const Step& step) { return allocating ? step.after_alloc : step.after_free; };
  return text("{}, the tracked memory after {} in {} is {} B, but a full re-estimation gives {}.", move,
              allocating ? "allocating" : "freeing", display(first->node), figure(first->tracked),
              figure(first->estimated));
}

std::string Drift::report() const {
  std::string out = text("drift in {}, as PyTorch logged it at {}\n\n{}\n\n", display(method), source, headline());
  if (!complaint.empty()) out += text("PyTorch's check says {}.\n", quoted(complaint));
  out += text("The pass holds a peak of {} B, and the order after the move has {}.\n", tracked_peak, estimated_peak);
  if (later != 0) out += text("The check fired again after {} of this graph.\n", counted(later, "later move"));
  std::vector<std::vector<std::string>> shown = {{"step", "node", "tracked", "re-estimated", ""}};
  const auto figures = [](const Step& step) { return text("{} / {}", step.after_alloc, step.after_free); };
  std::size_t left_out = 0;
  for (std::size_t step = 0; step < rows.size(); ++step) {
    const Row& row = rows[step];
    std::vector<std::string> marks;
    if (row.node == candidate || std::ranges::contains(group, row.node)) marks.emplace_back("moved");
    if (differs(row)) marks.emplace_back("differs");
    if (rows.size() > kMostRows && (marks.empty() || shown.size() > kMostRows)) {
      ++left_out;
      continue;
    }
    shown.push_back({has_all_steps ? std::to_string(step) : "?", display(row.node), figures(row.tracked),
                     figures(row.estimated), marks.empty() ? "" : "<-- " + join(marks, ", ")});
  }
  if (!rows.empty()) out += "\nBytes after allocating / after freeing:\n\n" + table(shown);
  if (left_out != 0) out += text("\nLeft out: {}.\n", counted(left_out, "other step"));
  return out;
}

}  // namespace peakfuzz::schedule::intake
