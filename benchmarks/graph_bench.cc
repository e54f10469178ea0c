// Everything that is done to one graph: reading, planning, the estimators, the methods, the tracker and the oracle.
//
//   graph_bench [--benchmark_...]          times OPERATION/SHAPE/NODES on generated graphs, and fits the complexity
//   graph_bench [--benchmark_...] FILE...  times OPERATION/FILE, and gives answers to hold against PyTorch's
//   graph_bench weigh NODES OPERATION...   prints the memory that each takes
//   graph_bench write SHAPE NODES FILE     writes a generated graph
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <exception>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/shapes.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/memory/estimate.h"
#include "src/suites/schedule/memory/plan.h"
#include "src/suites/schedule/memory/tracker.h"
#include "src/suites/schedule/oracle/edges.h"
#include "src/suites/schedule/oracle/oracle.h"
#include "src/suites/schedule/reorder/methods.h"

namespace peakfuzz::schedule {
namespace {

// A graph, with all that an operation on it takes as given.
struct Subject {
  explicit Subject(Graph made) : graph(std::move(made)), plan(graph), order(starting_order(graph)) {}

  Graph graph;
  Plan plan;
  Order order;
  std::string file;            // Its text, once an operation has needed it.
  IncrementalTracker tracker;  // Lasts from run to run, as a campaign's does.
};

// What an operation returns: a method gives an order, and an estimator gives a figure.
struct Result {
  Order order;
  Bytes figure = 0;

  // The same as checksum() in torch_side.py.
  std::uint64_t checksum() const {
    std::uint64_t sum = figure;
    for (const NodeId node : order) sum = (sum * 31 + index_of(node)) % 1'000'000'007;
    return sum % 1'000'000'007;
  }
};

struct Operation {
  std::string name;
  std::function<Result(Subject&)> run;
  std::int64_t most_nodes = 1'000'000;
};

Result figure(std::size_t count) { return {.figure = static_cast<Bytes>(count)}; }

// Swaps each pair of neighbours that no edge joins, and swaps them back.
Result swap_neighbours(Subject& subject) {
  subject.tracker.start(subject.plan);
  std::size_t moves = 0;
  for (std::size_t step = 1; step < subject.order.size(); ++step) {
    if (std::ranges::contains(subject.plan.needs[subject.order[step]], subject.order[step - 1])) continue;
    for (const Direction direction : {Direction::kRaise, Direction::kSink}) {
      subject.tracker.commit(subject.tracker.preview({{step - 1, step}, direction}));
      ++moves;
    }
  }
  return figure(moves);
}

std::vector<Operation> operations() {
  std::vector<Operation> all = {
      {"read", [](Subject& s) { return figure(parse_graph(s.file, "").graph.node_count()); }},
      {"write", [](Subject& s) { return figure(graph_text(s.graph).size()); }},
      {"plan", [](Subject& s) { return figure(Plan(s.graph).size()); }},
      {"estimate_steps", [](Subject& s) -> Result { return {{}, std::ranges::max(estimate_steps(s.plan, s.order))}; }},
      {"estimate_pairs", [](Subject& s) -> Result { return {{}, peak_of(estimate_timeline(s.plan, s.order))}; }},
      {"estimate_windows",
       [](Subject& s) -> Result {
         return {{}, window_peak(estimate_timeline(s.plan, s.order), {0, s.order.size() / 2})};
       }},
      {"tracker", swap_neighbours},
      {"oracle_timeline", [](Subject& s) -> Result { return {{}, oracle::Memory(s.graph).peak(s.order)}; }},
      {"oracle_edges", [](Subject& s) { return figure(oracle::edges(s.graph).size()); }},
  };
  for (const Method& method : methods()) {
    const auto run = [&method, settings = Settings()](Subject& s) -> Result {
      return {method.run({s.plan, settings, s.tracker}).order};
    };
    // PyTorch's reorder_for_peak_memory plans the graph again, so for a fair time ours does too.
    const auto plan_and_run = [&method](Subject& s) -> Result { return {method(Plan(s.graph)).order}; };
    Operation& added = all.emplace_back(std::string(method.name), run);
    if (method.name == "reorder_for_peak_memory") added.run = plan_and_run;
    // These take quadratic time, since each collective or wait may pass every other node.
    if (method.name == kRaiseMethod || method.name == kSinkMethod || method.name == "simple_overlap") {
      added.most_nodes = 10'000;
    }
  }
  return all;
}

double resident_bytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
  }
  return 0;
}

void prepare(const Operation& operation, Subject& subject) {
  if (operation.name == "read" && subject.file.empty()) subject.file = graph_text(subject.graph);
}

// Prints how far one run of each raises the resident memory, as JSON.
void weigh(std::size_t nodes, std::span<const std::string> names) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // Huge pages are too coarse a unit.
  Json weights;
  for (const std::string_view shape : kShapes) {
    Subject subject(shaped_graph(shape, nodes, 0));
    for (const Operation& operation : operations()) {
      if (!std::ranges::contains(names, operation.name)) continue;
      prepare(operation, subject);
      malloc_trim(0);
      std::ofstream("/proc/self/clear_refs") << "5";  // Starts the high-water mark over.
      const double before = resident_bytes("VmRSS:");
      benchmark::DoNotOptimize(operation.run(subject));
      weights.set(text("{}/{}/{}", operation.name, shape, nodes), resident_bytes("VmHWM:") - before);
    }
  }
  std::puts(weights.line().c_str());
}

void measure(benchmark::State& state, const Operation& operation, std::deque<Subject>& subjects) {
  for (Subject& subject : subjects) prepare(operation, subject);
  static std::size_t turn = 0;
  for (turn %= subjects.size(); [[maybe_unused]] auto iteration : state) {
    Result result = operation.run(subjects[turn]);
    benchmark::DoNotOptimize(result);
    if (++turn == subjects.size()) turn = 0;
  }
}

// Smaller sizes take turns among several graphs, so that they too start outside the processor's caches and its branch
// history. Only one size is held at a time.
std::deque<Subject>& generated(std::string_view shape, std::size_t nodes) {
  constexpr std::size_t kNodesInTurn = 500'000;
  constexpr std::size_t kMostGraphs = 500;
  static std::pair<std::string_view, std::size_t> held;
  static std::deque<Subject> subjects;
  if (std::exchange(held, {shape, nodes}) != std::pair(shape, nodes)) subjects.clear();
  while (subjects.size() < std::clamp<std::size_t>(kNodesInTurn / nodes, 1, kMostGraphs)) {
    subjects.emplace_back(shaped_graph(shape, nodes, subjects.size()));
  }
  return subjects;
}

void register_generated(const Operation& operation, std::string_view shape) {
  auto* family = benchmark::RegisterBenchmark(text("{}/{}", operation.name, shape), [=](benchmark::State& state) {
    measure(state, operation, generated(shape, state.range()));
    state.SetComplexityN(state.range());
  });
  family->Arg(16);
  for (std::int64_t nodes = 100; nodes <= operation.most_nodes; nodes *= 10) family->Arg(nodes);
  family->Complexity();
}

void register_file(const std::string& path, std::deque<Subject>& subject) {
  subject.emplace_back(read_graph(path).graph);
  for (const Operation& operation : operations()) {
    if (std::cmp_greater(subject.front().order.size(), operation.most_nodes)) continue;
    benchmark::RegisterBenchmark(
        text("{}/{}", operation.name, file_name(path)), [=, &subject](benchmark::State& state) {
          measure(state, operation, subject);
          state.counters["checksum"] = static_cast<double>(operation.run(subject.front()).checksum());
        });
  }
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 4 && arguments[0] == "write") {
    return write_file(arguments[3], graph_text(shaped_graph(arguments[1], std::stoul(arguments[2]), 0)));
  }
  if (arguments.size() > 2 && arguments[0] == "weigh") {
    return weigh(std::stoul(arguments[1]), std::span(arguments).subspan(2));
  }
  std::deque<std::deque<Subject>> files;
  for (const std::string& path : arguments) register_file(path, files.emplace_back());
  for (const std::string_view shape : kShapes) {
    for (const Operation& operation : arguments.empty() ? operations() : std::vector<Operation>()) {
      register_generated(operation, shape);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace peakfuzz::schedule

int main(int argc, char** argv) {
  // By default, malloc reuses small blocks and returns large ones, so only large graphs would pay for fresh pages.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  benchmark::Initialize(&argc, argv);
  try {
    peakfuzz::schedule::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "graph_bench: %s\n", error.what());
    return 2;
  }
}
