#include "ggml/nodes.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/catalogue.h"
#include "model/op_operands.h"

namespace tb {
namespace {

std::string name_of_type(int type) {
  if (type < 0) return {};
  const Format* format = find_gguf_type(type);
  return format != nullptr ? std::string(format->name) : "type " + std::to_string(type);
}

Operand from_shim(const shim::Operand& operand) {
  const auto [low, high, mean, deviation, visible] = operand.values;
  return {name_of_type(operand.type),
          std::to_array(operand.sizes),
          std::to_array(operand.strides),
          {low, high, mean, deviation, visible}};
}

shim::Operand to_shim(const Operand& operand) {
  if (operand.format.empty()) return {};
  shim::Operand converted{.type = find_format(operand.format)->gguf_type};
  std::ranges::copy(operand.sizes, converted.sizes);
  std::ranges::copy(operand.strides, converted.strides);
  return converted;
}

// Random queries and keys of a model's own sizes would give each token one key to attend to, and
// make every rounding of a score count. These give scores of a deviation of 1.5.
void temper_attention(OpShape& shape) {
  const double scale = std::bit_cast<float>(shape.parameters[0]);
  const double deviation = 1.5 / (scale * std::sqrt(shape.sources[0].sizes[0]));
  shape.sources[0].values = {-4 * deviation, 4 * deviation, 0, deviation};
  shape.sources[1].values = shape.sources[2].values = {-4, 4, 0, 1};
}

// A few rows of an embedding table do as well as all.
void shorten_table(OpShape& shape) {
  constexpr int64_t kMostRows = 1024;
  Operand& table = shape.sources[0];
  if (table.sizes[1] <= kMostRows || table.sizes[2] * table.sizes[3] > 1) return;
  table.sizes[1] = kMostRows;
  table.strides[2] = table.strides[3] = kMostRows * table.strides[1];
  shape.sources[1].values = {0, kMostRows - 1};
}

}  // namespace

std::optional<Workload> op_workload(const shim::Node& node, int64_t tokens, int64_t depth) {
  OpShape shape{.op = node.op,
                .function = node.function,
                .parameters = {std::begin(node.parameters), std::end(node.parameters)},
                .result = from_shim(node.result),
                .depth = depth};
  shape.result.values = {};
  for (const shim::Operand& source : node.sources) shape.sources.push_back(from_shim(source));
  while (!shape.sources.empty() && shape.sources.back().format.empty()) shape.sources.pop_back();
  if (shape.op.find("CUSTOM") != std::string::npos || !is_known_operand(shape.result) ||
      !std::ranges::all_of(shape.sources, is_known_operand))
    return std::nullopt;
  if (shape.op == kFlashAttention) temper_attention(shape);
  if (shape.op == "GET_ROWS") shorten_table(shape);
  return Workload{.phase = tokens == 1 ? Phase::kDecode : Phase::kPrefill,
                  .format = name_of_type(node.type),
                  .tokens = tokens,
                  .shape = std::move(shape)};
}

std::unique_ptr<shim::SingleOp> make_single_op(shim::Library& library, const OpShape& shape,
                                               std::span<const Bytes> sources, Bytes result,
                                               int threads, shim::Memory& memory) {
  shim::Node node{.result = to_shim(shape.result)};
  shape.op.copy(node.op, sizeof node.op - 1);
  std::copy_n(shape.parameters.begin(),
              std::min<size_t>(shape.parameters.size(), shim::kParameterWords), node.parameters);
  std::array<void*, shim::kMostSources> data{};
  for (size_t i = 0; i < shape.sources.size(); ++i) {
    data.at(i) = sources[i].data();
    node.sources[i] = to_shim(shape.sources[i]);
  }
  std::unique_ptr<shim::SingleOp> op(
      library.single_op(node, data.data(), result.data(), threads, memory));
  if (op == nullptr) throw std::runtime_error("a build has no op " + shape.op);
  return op;
}

}  // namespace tb
