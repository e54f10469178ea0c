#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

#include "src/base/error.h"
#include "src/base/field.h"
#include "src/base/files.h"
#include "src/base/near_miss.h"
#include "src/base/text.h"
#include "src/suites/schedule/graph/graph_file.h"
#include "src/suites/schedule/graph/name_table.h"

namespace peakfuzz::schedule {
namespace {

constexpr std::string_view kSizeWords = "bytes nbytes size_bytes num_bytes sz byte_size";
constexpr auto kFileFields = std::to_array<FieldName>({{"format"},
                                                       {"version"},
                                                       {.name = "name", .is_label = true},
                                                       {"inputs", "args placeholders graph_inputs"},
                                                       {"nodes", "ops operations"},
                                                       {"outputs", "returns results graph_outputs"},
                                                       {"settings", "config options"},
                                                       {"repeat"}});
constexpr auto kInputFields =
    std::to_array<FieldName>({{"name"}, {"size", kSizeWords}, {"freeable", "is_freeable can_free"}, {"other_sizes"}});
constexpr auto kNodeFields = std::to_array<FieldName>({{"name"},
                                                       {"kind", "type"},
                                                       {"effect"},
                                                       {"runtime_ns", "runtime_us runtime_ms time_ns"},
                                                       {"other_runtimes_ns"},
                                                       {"group", "process_group"},
                                                       {.name = "origin", .is_label = true},
                                                       {"reads", "inputs input args deps dependencies uses"},
                                                       {"read_sizes", "partial_reads"},
                                                       {"weak_reads", "weak_deps"},
                                                       {"collective"},
                                                       {"after"},
                                                       {"outputs", "writes results buffers size sz bytes"}});
constexpr auto kOutputFields = std::to_array<FieldName>({{"name"},
                                                         {"size", kSizeWords},
                                                         {"mutates", "mutation mutations"},
                                                         {"tuple", "is_tuple"},
                                                         {"member_of"},
                                                         {"size_alloc", "alloc_size"},
                                                         {"size_free", "free_size"},
                                                         {"other_sizes"}});

// A field at the wrong level would be ignored. It does no harm if the right level states it too.
void refuse_misplaced(const Field& node, const std::vector<Field>& outputs) {
  const auto lacks_size = [](const Field& output) {
    return !output.find("size") && !output.find("mutates") && !output.flag("tuple", false);
  };
  for (const Json::MemberView& member : node.json().members()) {
    const std::string& key = member.key;
    if (std::ranges::contains(kNodeFields, key, &FieldName::name) || member.value.is_null()) continue;
    const auto has_it = [&](const Field& output) { return output.find(key).has_value(); };
    const bool is_lost =
        key == "size" || std::ranges::contains(split(kSizeWords, ' '), key)
            ? std::ranges::any_of(outputs, lacks_size)
            : std::ranges::contains(kOutputFields, key, &FieldName::name) && std::ranges::none_of(outputs, has_it);
    if (is_lost) node.fail(text("has the field {}, which belongs in one of its \"outputs\"", quoted(key)));
  }
  for (const Field& output : outputs) {
    for (const std::string_view key : {"reads", "after", "runtime_ns"}) {
      if (output.find(key) && !node.find(key))
        output.fail(text("has the field {}, which belongs in its node", quoted(key)));
    }
  }
}

[[noreturn]] void refuse_node_count(std::string_view source) {
  throw InputError(text("{}: more than the limit of 5 million nodes", source));
}

// Counts the items of "nodes" without parsing them, since reading 5 million takes more memory than a refusal should.
bool has_too_many_nodes(std::string_view json) {
  if (json.size() < 2 * kMaxNodes || std::cmp_less(std::ranges::count(json, ','), kMaxNodes)) return false;
  std::size_t depth = 0;
  std::size_t commas = 0;
  bool in_nodes = false;
  for (std::size_t at = 0; at < json.size() && commas < kMaxNodes; ++at) {
    const char letter = json[at];
    if (letter == '"') {
      if (depth == 1) in_nodes = json.substr(at).starts_with(R"("nodes")");
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth == 2 && in_nodes) {
      ++commas;
    }
  }
  return commas == kMaxNodes;
}

double runtime_in(const Field& runtime) {
  if (runtime.number() < 0) runtime.fail("is negative");
  return runtime.number();
}

template <class Read>
auto other_ranks_in(const Field& list, Read read) {
  const std::vector<Field> items = list.items();
  if (items.size() >= kMaxRanks) list.fail(text("is past the limit of {} ranks", kMaxRanks));
  std::vector<decltype(read(list))> row;
  row.reserve(items.size());
  for (const Field& item : items) row.push_back(read(item));
  return row;
}

// Takes the items of a file as they are parsed, in any order. Until finish(), a BufferId is a number of `names_`, since
// a name may be used before it is defined: that is how a cycle is told from an unknown name.
class Reader {
 public:
  Reader(std::string_view json_text, std::string_view source) : source_(source) {
    // Each buffer is a JSON object, so the braces bound their number. Reserving too much costs nothing, while a growing
    // vector would hold two copies at once.
    constexpr std::ptrdiff_t kMostReserved = 4'000'000;
    parts_.buffers.reserve(std::min(std::ranges::count(json_text, '{'), kMostReserved));
  }

  bool take(std::string_view list, const Json& item) {
    const bool is_node = list == "nodes";
    if (!is_node && list != "inputs") return false;
    const std::size_t position = is_node ? node_items_++ : input_items_++;
    if (is_node && position == kMaxNodes) refuse_node_count(source_);
    if (!problem_.empty()) return true;
    try {
      is_node ? add_node(Field(item, "")) : add_input(Field(item, ""));
    } catch (const InputError& error) {
      // The error is held back, because the file may go on to state an unknown version, which would explain it better.
      const Json* name = item.find("name");
      const bool named = name != nullptr && name->as<std::string>() != nullptr;
      problem_ = text("{}: {}{}", source_,
                      named ? text("{} {}", is_node ? "node" : "input", name->line()) : text("{}[{}]", list, position),
                      error.what());
    }
    return true;
  }

  Graph finish(const Field& file) {
    if (!problem_.empty()) throw InputError(problem_);
    refuse_near_misses(file, kFileFields);
    for (const std::string& key : file.keys()) {
      if (find_setting(key)) file.fail(text("has the setting {} outside of \"settings\"", quoted(key)));
    }
    file["nodes"].items();
    file.items("inputs");
    parts_.labels.graph = file.string("name", "");
    if (const auto repeat = file.find("repeat")) parts_.repeat = repeat->choice<Repeat>(kRepeatNames);
    for (const Field& output : file.items("outputs")) {
      const BufferId number = mention(output);
      if (!defined_[number]) output.fail(text("names the unknown buffer {}", quoted(output.string())));
      returned_.push_back(number);
    }
    names_.stop_numbering();
    node_names_.stop_numbering();
    parts_.labels.nodes.reserve(node_names_.size());
    for (std::size_t i = 0; i < node_names_.size(); ++i) parts_.labels.nodes.push_back(std::move(node_names_[i]));
    node_names_ = {};
    if (!parts_.labels.origins.empty()) parts_.labels.origins.resize(parts_.nodes.size());
    if (!parts_.other_ranks.runtimes_ns.empty()) parts_.other_ranks.runtimes_ns.resize(parts_.nodes.size());
    try {
      resolve_names();
      return Graph(std::move(parts_));
    } catch (const InputError& error) {
      throw InputError(text("{}: {}", source_, error.what()));
    }
  }

 private:
  static const std::string& name_in(const Field& name) {
    if (name.string().empty()) name.fail("is empty");
    return name.string();
  }

  // A size that is null is one that the writer did not know, which is not the same as 0.
  static Bytes size_in(const Field& buffer) {
    return buffer.json().find("size") != nullptr ? buffer.member("size").natural() : 0;
  }

  BufferId mention(const Field& name) { return mention(name_in(name)); }

  BufferId mention(const std::string& name) {
    const auto number = static_cast<BufferId>(names_.number(name));
    if (index_of(number) == defined_.size()) {
      defined_.push_back(false);
      listed_in_.push_back(0);
    }
    return number;
  }

  BufferId define(const Field& name) {
    const BufferId number = mention(name);
    if (defined_[number]) name.fail(text("{} is repeated: each buffer and input needs its own", quoted(name.string())));
    defined_[number] = true;
    return number;
  }

  void add_other_sizes(const Field& buffer, BufferId number) {
    const auto sizes = buffer.find("other_sizes");
    if (!sizes) return;
    if (buffer.find("mutates") || buffer.flag("tuple", false)) sizes->fail("is only for a buffer that has a size");
    other_sizes_.emplace_back(number, other_ranks_in(*sizes, [](const Field& size) {
                                if (size.natural() > kMaxTotalBytes) size.fail("is past the limit of 2^62 bytes");
                                return size.natural();
                              }));
  }

  void add_input(const Field& input) {
    refuse_near_misses(input, kInputFields);
    input_numbers_.push_back(define(input["name"]));
    add_other_sizes(input, input_numbers_.back());
    inputs_.push_back({.size = size_in(input), .freeable = input.flag("freeable", true)});
  }

  void add_output(const Field& output, NodeId producer) {
    refuse_near_misses(output, kOutputFields);
    output_numbers_.push_back(define(output["name"]));
    add_other_sizes(output, output_numbers_.back());
    Buffer buffer = {.producer = producer, .tuple = output.flag("tuple", false)};
    if (!buffer.tuple && !output.find("mutates")) buffer.size = size_in(output);
    if (const auto size = output.find("size_alloc")) buffer.size_alloc = size->natural();
    if (const auto size = output.find("size_free")) buffer.size_free = size->natural();
    if (const auto name = output.find("mutates")) buffer.mutates = mention(*name);
    if (const auto name = output.find("member_of")) buffer.member_of = mention(*name);

    parts_.buffers.push_back(buffer);
  }

  void add_row(const Field& node, std::string_view key, Rows<NodeId, BufferId>& rows) {
    ++row_;
    for (const Field& name : node.items(key)) {
      const BufferId number = mention(name);
      if (listed_in_[number] != row_) rows.add(number);
      listed_in_[number] = row_;
    }
    rows.end_row();
  }

  // For the newest node, whose reads are the newest row.
  void add_read_details(const Field& node) {
    const auto add = [&](const Field& place, const std::string& name, bool weak, Bytes size) {
      const BufferId number = mention(name);
      if (listed_in_[number] != row_) place.fail(text("is about {}, which reads does not name", quoted(name)));
      parts_.read_details.resize(parts_.nodes.size());
      parts_.read_details.back().push_back({number, weak, size});
    };
    for (const Field& name : node.items("weak_reads")) add(name, name.string(), true, 0);
    const auto sizes = node.find("read_sizes");
    if (!sizes) return;
    for (const std::string& name : sizes->keys()) {
      const Field size = sizes->member(name);
      if (size.natural() > kMaxTotalBytes) size.fail("is past the limit of 2^62 bytes");
      add(size, name, false, size.natural());
    }
  }

  std::uint32_t group_number(const Field& group) {
    const std::uint32_t number = group_names_.number(group.json().line());
    if (number == parts_.labels.groups.size()) parts_.labels.groups.push_back(group.json());
    return number + 1;
  }

  void add_node(const Field& field) {
    refuse_near_misses(field, kNodeFields);
    if (node_names_.number(name_in(field["name"])) != parts_.nodes.size()) {
      field["name"].fail("is repeated: each node needs its own");
    }
    Node node;
    if (const auto kind = field.find("kind")) node.kind = kind->choice<Kind>(kKindNames);
    if (const auto effect = field.find("effect")) node.effect = effect->choice<Effect>(kEffectNames);
    if (const auto op = field.find("collective"))
      node.collective = static_cast<CollectiveOp>(1 + op->choice<int>(std::span(kCollectiveOpNames).subspan(1)));
    if (const auto runtime = field.find("runtime_ns")) node.runtime_ns = runtime_in(*runtime);
    if (const auto group = field.find("group")) node.group = group_number(*group);
    const NodeId id = parts_.nodes.add(node);
    if (const auto origin = field.find("origin")) {
      parts_.labels.origins.resize(parts_.nodes.size());
      parts_.labels.origins.back() = origin->json();
    }
    if (const auto runtimes = field.find("other_runtimes_ns")) {
      parts_.other_ranks.runtimes_ns.resize(parts_.nodes.size());
      parts_.other_ranks.runtimes_ns.back() = other_ranks_in(*runtimes, runtime_in);
    }
    add_row(field, "reads", parts_.reads);
    add_read_details(field);
    add_row(field, "after", parts_.after);
    const std::vector<Field> outputs = field.items("outputs");
    for (const Field& output : outputs) add_output(output, id);
    refuse_misplaced(field, outputs);
  }

  void require_defined(NodeId node, std::string_view field, BufferId number) {
    if (number == kNoBuffer || defined_[number]) return;
    throw InputError(text("node {}: {} names the unknown buffer {}", quoted(parts_.labels.nodes[node]), field,
                          quoted(names_[index_of(number)])));
  }

  void resolve_names() {
    for (const NodeId node : parts_.nodes.ids()) {
      for (const BufferId number : parts_.reads[node]) require_defined(node, "reads", number);
      for (const BufferId number : parts_.after[node]) require_defined(node, "after", number);
    }
    for (const Buffer& buffer : parts_.buffers) {
      require_defined(buffer.producer, "mutates", buffer.mutates);
      require_defined(buffer.producer, "member_of", buffer.member_of);
    }
    parts_.buffers.insert(parts_.buffers.begin(), inputs_.begin(), inputs_.end());
    IdVector<BufferId, BufferId> id_of(names_.size());
    parts_.labels.buffers.reserve(names_.size());
    for (const auto* numbers : {&input_numbers_, &output_numbers_}) {
      for (const BufferId number : *numbers)
        id_of[number] = parts_.labels.buffers.add(std::move(names_[index_of(number)]));
    }
    const auto resolve = [&](BufferId& number) {
      if (number != kNoBuffer) number = id_of[number];
    };
    std::ranges::for_each(parts_.reads.all(), resolve);
    std::ranges::for_each(parts_.after.all(), resolve);
    for (std::vector<ReadDetail>& row : parts_.read_details) std::ranges::for_each(row, resolve, &ReadDetail::buffer);
    for (Buffer& buffer : parts_.buffers) {
      resolve(buffer.mutates);
      resolve(buffer.member_of);
    }
    for (const BufferId number : returned_) parts_.buffers[id_of[number]].returned = true;
    if (!other_sizes_.empty()) parts_.other_ranks.sizes.resize(parts_.buffers.size());
    for (auto& [number, sizes] : other_sizes_) parts_.other_ranks.sizes[id_of[number]] = std::move(sizes);
  }

  std::string_view source_;
  std::string problem_;
  GraphParts parts_;
  NameTable names_;
  NameTable node_names_;
  NameTable group_names_;
  IdVector<BufferId, bool> defined_;
  IdVector<BufferId, std::uint32_t> listed_in_;
  std::uint32_t row_ = 0;
  std::size_t node_items_ = 0;
  std::size_t input_items_ = 0;
  std::vector<Buffer> inputs_;
  std::vector<BufferId> input_numbers_;
  std::vector<BufferId> output_numbers_;
  std::vector<BufferId> returned_;
  std::vector<std::pair<BufferId, std::vector<Bytes>>> other_sizes_;
};

}  // namespace

GraphFile parse_graph(std::string_view json_text, std::string_view source) {
  if (has_too_many_nodes(json_text)) refuse_node_count(source);
  Reader reader(json_text, source);
  const Json rest =
      parse_json(json_text, source, [&](std::string_view list, const Json& item) { return reader.take(list, item); });
  const Field file(rest, source);
  file.require_format(kGraphFormat, kGraphVersion);
  const auto settings = file.find("settings");
  return {reader.finish(file), settings ? Settings::from_json(*settings) : Settings()};
}

GraphFile read_graph(const std::string& path) { return parse_graph(read_text(path), source_name(path)); }

}  // namespace peakfuzz::schedule
