// From a ggml tensor to a Node.
#pragma once

#include <ggml.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "node.h"

namespace tb::shim {

// Views and the like compute nothing.
inline bool computes(const ggml_tensor* node) {
  const ggml_op op = node->op;
  return op != GGML_OP_NONE && op != GGML_OP_VIEW && op != GGML_OP_RESHAPE &&
         op != GGML_OP_PERMUTE && op != GGML_OP_TRANSPOSE && ggml_nelements(node) > 0;
}

inline ggml_type type_of_interest(const ggml_tensor* node) {
  if (node->op == GGML_OP_FLASH_ATTN_EXT) return node->src[1]->type;
  const bool plain_result = node->type == GGML_TYPE_F32 || node->type == GGML_TYPE_I32;
  return plain_result && node->src[0] != nullptr ? node->src[0]->type : node->type;
}

// NaN in a type whose elements cannot be read one by one.
inline double element_of(const ggml_tensor* tensor, int64_t index) {
  const char* at = static_cast<const char*>(tensor->data);
  for (int d = 0; d < 4; index /= tensor->ne[d++]) at += index % tensor->ne[d] * tensor->nb[d];
  if (tensor->type == GGML_TYPE_F32) return *reinterpret_cast<const float*>(at);
  if (tensor->type == GGML_TYPE_I32) return *reinterpret_cast<const int32_t*>(at);
  if (tensor->type == GGML_TYPE_I64)
    return static_cast<double>(*reinterpret_cast<const int64_t*>(at));
  if (tensor->type != GGML_TYPE_F16) return NAN;
  return ggml_fp16_to_fp32(*reinterpret_cast<const ggml_fp16_t*>(at));
}

// Floats are sampled. Integers are all read, as they may be indices.
inline Values values_of(const ggml_tensor* tensor) {
  const int64_t elements = ggml_nelements(tensor);
  if (tensor->data == nullptr || elements == 0 || std::isnan(element_of(tensor, 0))) return {};
  const bool integers = tensor->type == GGML_TYPE_I32 || tensor->type == GGML_TYPE_I64;
  Values values{.low = INFINITY, .high = -INFINITY};
  double count = 0;
  double squares = 0;
  for (int64_t i = 0; i < elements; i += integers ? 1 : elements / 4096 | 1) {
    const double value = element_of(tensor, i);
    if (!std::isfinite(value)) continue;
    values.low = std::min(values.low, value);
    values.high = std::max(values.high, value);
    values.mean += value;
    squares += value * value;
    ++count;
  }
  if (count == 0) return {};
  values.mean /= count;
  values.deviation = std::sqrt(std::max(squares / count - values.mean * values.mean, 0.0));
  for (int64_t i = 0; i < tensor->ne[0]; ++i)
    values.visible += std::isinf(element_of(tensor, i)) ? 0 : 1;
  values.visible %= tensor->ne[0];  // a row without an infinity is no mask's
  return values;
}

inline Operand operand_of(const ggml_tensor* tensor) {
  Operand operand{.type = static_cast<int32_t>(tensor->type)};
  std::ranges::copy(tensor->ne, operand.sizes);
  std::ranges::copy(tensor->nb, operand.strides);
  return operand;
}

// Its sources have been computed, or have no data.
inline Node describe_node(const ggml_tensor* tensor) {
  static_assert(GGML_MAX_SRC <= kMostSources && GGML_MAX_OP_PARAMS <= sizeof(Node::parameters));
  Node node{.type = static_cast<int32_t>(type_of_interest(tensor)), .result = operand_of(tensor)};
  std::snprintf(node.op, sizeof node.op, "%s", ggml_op_name(tensor->op));
  std::snprintf(node.function, sizeof node.function, "%s", ggml_op_desc(tensor));
  std::ranges::copy(tensor->op_params, node.parameters);
  for (int i = 0; i < GGML_MAX_SRC; ++i) {
    if (tensor->src[i] == nullptr) continue;
    node.sources[i] = operand_of(tensor->src[i]);
    node.sources[i].values = values_of(tensor->src[i]);
  }
  return node;
}

}  // namespace tb::shim
