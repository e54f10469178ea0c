#include "src/suites/schedule/intake/ir_dump.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <utility>

#include "src/base/error.h"
#include "src/base/text.h"

namespace peakfuzz::schedule::intake {
namespace {

struct Heading {
  std::string_view name;
  std::string_view type;  // Of the IR inside.
};

// From: op0: SchedulerNode(ComputedBuffer). A fused node's class can have any name, and so can another program's line.
std::optional<Heading> heading_in(std::string_view line) {
  if (line.starts_with("snode[")) line.remove_prefix(line.find(']') + 1);
  const std::string_view name = leading_word(line);
  line.remove_prefix(name.size());
  if (name.empty() || !consume(line, ": ")) return std::nullopt;
  const std::string_view node_class = leading_word(line);
  const bool looks_fused = is_node_name(name) && !node_class.empty() && line.substr(node_class.size()).starts_with('(');
  if (!node_class.ends_with("SchedulerNode") && !looks_fused) return std::nullopt;
  const auto type = between(line, "(", ")");
  return type ? std::optional(Heading{name, *type}) : std::nullopt;
}

bool mentions(std::string_view expression, std::string_view word) {
  for (; !expression.empty(); expression.remove_prefix(std::max<std::size_t>(1, leading_word(expression).size()))) {
    if (leading_word(expression) == word) return true;
  }
  return false;
}

// From: MemoryDep('buf0', 16*c0 + c1, {c0: 4, c1: 16, c2: 9}). Only the loops that the index uses read anything new.
std::optional<std::string> sizes_read(std::string_view dependency) {
  const auto index = between(dependency, "', ", ", {");
  const auto loops = between(dependency, ", {", "}");
  if (!index || !loops || index->contains("tmp") || index->contains("indirect")) return std::nullopt;
  std::string sizes = "1";
  bool used = false;
  for (const std::string& piece : split(*loops, ',')) {
    const std::size_t colon = piece.find(':');  // A piece without one is a further argument of a function.
    if (colon != std::string::npos) used = mentions(*index, trimmed(std::string_view(piece).substr(0, colon)));
    if (used) sizes += "," + piece.substr(colon + 1);
  }
  return sizes;
}

class Parser {
 public:
  Parser(const Passage& passage, const Hints& hints) : passage_(passage), hints_(hints), lines_(passage) {
    tensors_ = hints.inputs;
  }

  IrDump parse() {
    for (std::string_view line; lines_.next(line);) at_line(lines_.number(), [&] { add(line); });
    if (dump_.nodes.empty()) passage_.fail(passage_.first_line, "there are no scheduler nodes here");
    require_whole();
    dump_.subgraph = subgraph_of(dump_.nodes.front().name);
    find_inputs();
    settle_returned_aliases(dump_, hints_);
    dump_.source = passage_.source;
    return std::move(dump_);
  }

 private:
  enum class Part : std::uint8_t { kOther, kUnmet, kMet, kOutputs, kMutations, kAliases };

  template <class Work>
  void at_line(std::size_t line, Work work) const {
    try {
      work();
    } catch (const InputError& error) {
      passage_.fail(line, error.what());
    }
  }

  void add(std::string_view line) {
    if (const auto heading = heading_in(line)) return start_node(*heading);
    const std::string_view owner = leading_word(trimmed(line));
    std::string_view rest = trimmed(line).substr(owner.size());
    if (rest.starts_with(".unmet_dependencies =") && !names_.contains(owner))
      throw InputError(text("the node {0} has no first line, such as `{0}: SchedulerNode(...)`", owner));
    if (dump_.nodes.empty()) return;
    IrDump::Node& node = dump_.nodes.back();
    if (rest.starts_with(".snodes[")) {
      next_is_part_ = true;
    } else if (owner.ends_with("_layout") && consume(rest, " = ")) {
      if (const auto tensor = tensor_in(rest)) tensors_.emplace(owner.substr(0, owner.rfind('_')), *tensor);
    } else if (owner == node.name && !in_part_ && consume(rest, ".")) {
      start_field(node, rest);
    }
    if (part_ == Part::kUnmet || part_ == Part::kMet) add_dependencies(node, line);
    if (part_ == Part::kOutputs || part_ == Part::kMutations || part_ == Part::kAliases) add_to_outputs(node, line);
  }

  void start_node(const Heading& heading) {
    part_ = Part::kOther;
    in_part_ = std::exchange(next_is_part_, false);
    if (!in_part_) {
      if (dump_.nodes.size() == kMaxNodes) throw InputError("more than the limit of 5 million nodes");
      if (!dump_.nodes.empty() && !dump_.nodes.back().whole)
        throw InputError(text("{} starts before the outputs of {} have ended", heading.name, dump_.nodes.back().name));
      if (names_.contains(heading.name))
        throw InputError(text("the node {} is repeated; a file must hold one dump", heading.name));
      dump_.nodes.push_back({std::string(heading.name), lines_.number()});
    }
    names_.insert(heading.name);
    Kind& kind = dump_.nodes.back().kind;
    if (heading.type == "_WaitKernel" && kind != Kind::kCollective) kind = Kind::kWait;
    if (heading.type.contains("CollectiveKernel") || heading.type.contains("AllReduce")) kind = Kind::kCollective;
  }

  void start_field(IrDump::Node& node, std::string_view field) {
    part_ = field.starts_with("unmet_dependencies") ? Part::kUnmet
            : field.starts_with("met_dependencies") ? Part::kMet
            : field.starts_with("outputs")          ? Part::kOutputs
                                                    : Part::kOther;
    if (!consume(field, "node.kernel = ") || field.starts_with("None")) return;
    node.kernel = field.substr(0, field.find(' '));
    if (node.kernel.starts_with("torch.ops.torchrec.all_") || node.kernel.starts_with("torch.ops.torchrec.reduce_"))
      node.kind = Kind::kCollective;
    if (node.kernel.contains("_dtensor.shard_dim_alltoall")) node.kind = Kind::kSyncCollective;
    if (node.kernel.contains("extern_kernels") || node.kernel.contains("._scaled_dot_product_flash_attention.default"))
      node.kind = Kind::kGemm;
  }

  void add_dependencies(IrDump::Node& node, std::string_view line) const {
    for (std::size_t at = line.find("Dep("); at != std::string_view::npos;) {
      const std::size_t next = line.find("Dep(", at + 1);
      const std::string_view dependency = line.substr(at, next - at);
      const auto name = between(dependency, "'", "'");
      if (!name) throw InputError("a dependency has no name");
      node.dependencies.push_back({.name = std::string(*name),
                                   .line = lines_.number(),
                                   .met = part_ == Part::kMet,
                                   .weak = line.substr(0, at).ends_with("Weak"),
                                   .fake = dependency.contains("is_fake=True"),
                                   .sizes = sizes_read(dependency)});
      at = next;
    }
  }

  // From: FixedLayout('cpu', torch.float32, size=[64, 16], stride=[16, 1])
  static std::optional<Hints::Tensor> tensor_in(std::string_view layout) {
    const auto dtype = between(layout, ", torch.", ",");
    const auto sizes = between(layout, "size=[", "]");
    if (!dtype || !sizes) return std::nullopt;
    return Hints::Tensor{std::string(*dtype), std::string(*sizes)};
  }

  void add_to_outputs(IrDump::Node& node, std::string_view indented) {
    if (trimmed(indented) == "]" && indented.starts_with(']')) {
      node.whole = true;
      part_ = Part::kOther;
      return;
    }
    std::string_view line = trimmed(indented);
    const std::string_view owner = leading_word(line);
    std::string_view rest = line.substr(owner.size());
    // A line of another program may look like "name: Type" too, so it is the layout that starts a buffer.
    if (rest == ": MultiOutput") latest_member_ = owner;
    if (consume(rest, ".layout = ")) return add_output(node, owner, rest);
    if (node.outputs.empty()) return;
    IrDump::Output& output = node.outputs.back();
    if (owner == output.name) {
      part_ = rest.starts_with(".mutations") ? Part::kMutations
              : rest.starts_with(".aliases") ? Part::kAliases
                                             : Part::kOutputs;
    }
    if (part_ == Part::kAliases) {
      const std::vector<std::string> pieces = split(line, '\'');
      for (std::size_t i = 1; i + 1 < pieces.size(); i += 2) output.aliases.push_back(pieces[i]);
    } else if (part_ == Part::kMutations && line.contains('\'')) {
      line = line.substr(0, line.rfind('\''));
      output.mutates = line.substr(line.rfind('\'') + 1);
    } else if (line.contains("NodeUser(node=OUTPUT")) {
      output.returned = true;
    } else if (line.contains("NodeUser(") && !line.contains("is_weak=True")) {
      output.users.emplace_back(between(line, "name='", "'").value_or(""));
    }
  }

  void add_output(IrDump::Node& node, std::string_view name, std::string_view layout) {
    IrDump::Output output = {.name = std::string(name), .member = name == latest_member_};
    output.has_layout = !layout.starts_with("NoneLayout");
    output.tuple = layout.starts_with("MultiOutputLayout");
    if (const auto tensor = tensor_in(layout)) {
      output.size = product_of(tensor->sizes, item_bytes(tensor->dtype), hints_.symbols);
      if (output.size == 0 && tensor->sizes.contains('u')) unsized_.push_back(output.name);
    } else if (!output.tuple && output.has_layout) {
      throw InputError(text("the layout of {} has no type and size", output.name));
    }
    node.outputs.push_back(std::move(output));
    part_ = Part::kOutputs;
  }

  void require_whole() {
    const IrDump::Node& last = dump_.nodes.back();
    if (!last.whole) passage_.fail(lines_.number(), text("cut short: the outputs of {} don't end", last.name));
    // A dump that has none of a buffer's users was cut short. Some may be missing, since dead nodes are removed.
    const auto is_here = [&](const std::string& user) { return names_.contains(user); };
    for (const IrDump::Node& node : dump_.nodes) {
      for (const IrDump::Output& output : node.outputs) {
        if (output.returned || output.users.empty() || std::ranges::any_of(output.users, is_here)) continue;
        passage_.fail(lines_.number(), text("cut short: {} is made for {}, which is not here", output.name,
                                            display(output.users.front())));
      }
    }
    if (!unsized_.empty())
      dump_.notes.push_back(text("The sizes of {} depend on data, and count as 0.", some_of(unsized_)));
  }

  // PyTorch charges a freeable input the bytes that its last reader reads.
  void find_inputs() {
    std::set<std::string_view> made;
    for (const IrDump::Node& node : dump_.nodes) {
      for (const IrDump::Output& output : node.outputs) made.insert(output.name);
    }
    for (const IrDump::Node& node : dump_.nodes) {
      for (const IrDump::Dependency& read : node.dependencies) {
        const bool is_constant = read.name.contains("constant") || read.name.contains("_frozen_param");
        const std::string_view bare = dump_.bare(read.name);
        const bool is_removed = bare.starts_with("buf") && whole_number(bare.substr(3));
        if (!read.met || made.contains(read.name) || is_removed || (is_constant && !hints_.inputs.contains(read.name)))
          continue;
        IrDump::Input& input = dump_.inputs[read.name];
        input.freeable = !is_never_freed(bare) && (!bare.starts_with("tangents") || hints_.frees_tangents());
        const auto tensor = tensors_.find(read.name);
        if (tensor == tensors_.end()) continue;
        const std::string& sizes = input.freeable && read.sizes ? *read.sizes : tensor->second.sizes;
        at_line(read.line, [&] { input.size = product_of(sizes, item_bytes(tensor->second.dtype), hints_.symbols); });
      }
    }
    const auto is_tangent = [&](const auto& input) { return dump_.bare(input.first).starts_with("tangents"); };
    if (hints_.release.empty() && std::ranges::any_of(dump_.inputs, is_tangent))
      dump_.notes.emplace_back("The release is unknown, so tangents count as not freeable, as from PyTorch 2.10 on.");
  }

  const Passage& passage_;
  const Hints& hints_;
  Lines lines_;
  IrDump dump_;
  Part part_ = Part::kOther;
  bool next_is_part_ = false;  // Of a fused node.
  bool in_part_ = false;       // The only part of a fused node has that node's name.
  std::string_view latest_member_;
  std::set<std::string_view> names_;
  std::map<std::string, Hints::Tensor, std::less<>> tensors_;
  std::vector<std::string> unsized_;
};

}  // namespace

std::string_view IrDump::bare(std::string_view name) const {
  std::string_view rest = name;
  return !subgraph.empty() && consume(rest, subgraph) && consume(rest, "_") ? rest : name;
}

bool has_ir_nodes(std::string_view text) {
  Lines lines({text});
  for (std::string_view line; lines.next(line);) {
    if (heading_in(line)) return true;
  }
  return false;
}

IrDump parse_ir_dump(const Passage& passage, const Hints& hints) { return Parser(passage, hints).parse(); }

bool is_never_freed(std::string_view input) {
  const auto starts = [&](std::string_view prefix) { return input.starts_with(prefix); };
  return std::ranges::any_of(std::array{"primals_", "arg", "fwd_rng_state", "bwd_rng_state"}, starts);
}

}  // namespace peakfuzz::schedule::intake
