// What `peakfuzz capture` and `peakfuzz import` leave on disk. src/python/peakfuzz/_capture writes a capture.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/base/json.h"

namespace peakfuzz::schedule::intake {

inline constexpr std::string_view kCompileFormat = "peakfuzz.compile";
inline constexpr const char* kCompileFile = "compile.json";
inline constexpr const char* kUnfusedFile = "pre_fusion.json";
inline constexpr const char* kFusedFile = "post_fusion.json";
inline constexpr const char* kSavedGraphFile = "fx_graph.json";
inline constexpr const char* kPickledGraphFile = "fx_graph.pickle";  // The first release saved this instead.
// Stands for a stage where no one pass can be named.
inline constexpr const char* kWholeCompile = "compile";
inline constexpr const char* kImportNotesFile = "import.txt";
inline constexpr const char* kFunctionsFolder = "functions";

// One graph's compile.json.
struct Compile {
  struct Collective {
    std::string node;
    std::string group;
    std::string op;
    std::int64_t number = 0;  // Among the program's calls of that operation on that group, from 1.
    std::optional<std::int64_t> bytes;
    std::int64_t step = 0;
    std::optional<std::int64_t> awaited_at;
    Json origin;
  };

  // The names of the nodes, as a stage left them.
  struct StageOrder {
    std::string stage;
    std::vector<std::string> nodes;
  };
  // A read and a write of one storage, which reach it under different names.
  struct StorageOrder {
    std::string earlier;
    std::string later;
    std::string through;
  };
  struct UndersizedInput {
    std::string name;
    std::int64_t size = 0;
    std::int64_t assumed = 0;
  };

  std::string folder;
  std::string torch;
  std::int64_t rank = 0;
  std::int64_t world_size = 1;
  std::string phase;
  bool is_subgraph = false;
  std::int64_t frame = 0;
  std::int64_t recompile = 0;
  bool finished = false;            // The scheduler chose an order.
  std::vector<std::string> passes;  // Each a method, or a pipeline of them.
  std::string error;
  std::vector<std::string> problems;
  std::map<std::string, std::vector<std::int64_t>> groups;
  std::vector<Collective> collectives;  // In the order that the compile chose.
  std::vector<StageOrder> orders;       // After each pass, and the final one if it is another.
  // The first release recorded none of these three.
  std::optional<std::vector<StorageOrder>> storage_orders;
  std::vector<UndersizedInput> undersized_inputs;
  std::optional<std::map<std::string, std::string>> reuses;  // The buffer whose storage each buffer took.

  std::string graph_path() const { return folder + "/" + kFusedFile; }
};

// Both throw InputError. The first gives nothing for a file of another format.
std::optional<Compile> read_compile(const std::string& file);
// Those at any depth under a folder, by run, rank and number. None if the path is no folder.
std::vector<Compile> compiles_under(const std::string& path);

// Whether a folder holds the graphs of somebody's model, which were captured or imported.
bool holds_a_model(const std::string& folder);

}  // namespace peakfuzz::schedule::intake
