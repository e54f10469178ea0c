// Measures the exact optimum, for docs/optimum.md. Each argument is a graph file, or NODESxCOUNT for generated graphs.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <string>
#include <vector>

#include "properties/hints.h"
#include "src/base/files.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/suites/schedule/generate/families.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/oracle/optimum.h"
#include "src/suites/schedule/oracle/oracle.h"

namespace peakfuzz::schedule {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr double kGeneratedSeconds = 1;
constexpr double kFileSeconds = 10;

struct Measured {
  oracle::Optimum optimum;
  Bytes heuristic = 0;
  double seconds = 0;  // Of CPU time. The limit is on the clock.
};

Measured measure(const Graph& graph, double limit) {
  // The overlap methods are left out of very large graphs, where they would take longer than the search.
  const std::vector<Order> hints = graph.node_count() > 100'000 ? std::vector<Order>() : heuristic_orders(graph);
  const std::clock_t start = std::clock();
  Measured measured = {oracle::optimum(graph, hints, {.seconds = limit})};
  measured.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  oracle::Memory memory(graph);
  measured.heuristic = measured.optimum.peak;
  if (!hints.empty()) measured.heuristic = memory.peak(hints.front());
  for (const Order& hint : hints) measured.heuristic = std::min(measured.heuristic, memory.peak(hint));
  return measured;
}

std::string percent_above(Bytes value, Bytes base) {
  return text("{:.3f}", base == 0 ? 0 : 100 * static_cast<double>(value - base) / static_cast<double>(base));
}

std::vector<std::string> file_row(const std::string& path) {
  const Graph graph = read_graph(path).graph;
  const auto [optimum, heuristic, seconds] = measure(graph, kFileSeconds);
  return {file_name(path),
          text("{}", graph.node_count()),
          text("{}", optimum.peak),
          optimum.proved ? "yes" : "no",
          percent_above(optimum.peak, optimum.lower_bound),
          percent_above(heuristic, optimum.peak),
          text("{:.3f}", seconds)};
}

std::vector<std::string> generated_row(std::size_t nodes, std::size_t count) {
  std::vector<double> times;
  std::size_t proved = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Random random(nodes, i);
    const Measured measured =
        measure(generate_graph(families()[i % families().size()], nodes, random), kGeneratedSeconds);
    times.push_back(measured.seconds);
    if (measured.optimum.proved) ++proved;
  }
  std::ranges::sort(times);
  const auto micros = [&](std::size_t percentile) {
    return text("{:.0f}", 1e6 * times[(count - 1) * percentile / 100]);
  };
  return {text("{}", nodes), text("{}", count), text("{}", proved), micros(50), micros(95), micros(99), micros(100)};
}

void report(const std::vector<std::string>& arguments) {
  Table generated = {{"nodes", "graphs", "proved in 1 s", "median us", "95% us", "99% us", "most us"}};
  Table files = {{"graph", "nodes", "peak", "proved in 10 s", "% above bound", "best method, % above", "seconds"}};
  for (const std::string& argument : arguments) {
    const std::vector<std::string> parts = split(argument, 'x');
    if (parts.size() == 2 && argument.find_first_not_of("0123456789x") == std::string::npos) {
      generated.push_back(generated_row(std::max(1UL, std::stoul(parts[0])), std::max(1UL, std::stoul(parts[1]))));
    } else {
      files.push_back(file_row(argument));
    }
  }
  for (const Table& rows : {generated, files}) {
    if (rows.size() > 1) std::puts(table(rows, "").c_str());
  }
}

}  // namespace
}  // namespace peakfuzz::schedule

int main(int argc, char** argv) {
  try {
    peakfuzz::report({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "optimum_report: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
