// Hands the operands and the result of a graph's node to the harness, if it multiplies by weights.
#pragma once

#include <ggml-backend.h>
#include <ggml.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include "../plugin/protocol.h"
#include "engine_protocol.h"

namespace tb::shim {

// A later version's graph may hold branches that it skips. Their tensors hold garbage.
template <class Tensor>
bool is_skipped(const Tensor* node) {
  constexpr int32_t kComputeFlag = 16;
  const bool has_branches =
      requires(Tensor** branches) { ggml_build_forward_select(nullptr, branches, 0, 0); };
  return has_branches && (node->flags & kComputeFlag) == 0;
}

struct ProductNode {
  const ggml_tensor* weights = nullptr;  // null for any other node
  const ggml_tensor* input = nullptr;
  const ggml_tensor* ids = nullptr;
  const ggml_tensor* gate = nullptr;
  bool describable = true;  // by a ProductHeader
};

inline ProductNode product_of(const ggml_tensor* node) {
  ggml_tensor* const* sources = node->src;
  ProductNode product;
  if (node->op == GGML_OP_MUL_MAT) product = {sources[0], sources[1]};
  if (node->op == GGML_OP_MUL_MAT_ID) product = {sources[0], sources[1], sources[2]};
#ifdef TB_IK_LLAMA
  // By name, since older versions have only the one for experts.
  if (std::strstr(ggml_op_name(node->op), "FUSED_UP_GATE") != nullptr) {
    // It may also have another activation, a clamp, biases, or the gate inside `up`.
    const bool plain = node->op_params[0] == GGML_UNARY_OP_SILU && node->op_params[1] == 0 &&
                       sources[1] != nullptr && sources[4] == nullptr && sources[5] == nullptr;
    product = {sources[0], sources[2], sources[3], sources[1], plain};
  }
#endif
  // Attention multiplies by its cache in the same way.
  if (product.weights == nullptr || std::strstr(product.weights->name, ".weight") == nullptr)
    return {};
  product.describable = product.describable && product.input->type == GGML_TYPE_F32 &&
                        product.input->nb[0] == sizeof(float) && product.weights->ne[3] == 1;
  return product;
}

inline const char* row_of(const ggml_tensor* tensor, int64_t i1, int64_t i2, int64_t i3) {
  return static_cast<const char*>(tensor->data) + i1 * tensor->nb[1] + i2 * tensor->nb[2] +
         i3 * tensor->nb[3];
}

// False if the file cannot be written.
inline bool write_product(const char* path, const ggml_tensor* node) {
  const ProductNode product = product_of(node);
  ProductHeader header{.k = product.weights->ne[0], .rows = node->ne[0]};
  std::snprintf(header.weights, sizeof header.weights, "%s", product.weights->name);
  if (product.gate != nullptr)
    std::snprintf(header.gate, sizeof header.gate, "%s", product.gate->name);
  if (product.describable) header.slots = ggml_nrows(node);
  header.plugged =
      product.describable && product.weights->extra != nullptr &&
      std::strcmp(ggml_backend_buffer_name(product.weights->buffer), TB_PLUG_BUFFER) == 0;

  std::vector<int32_t> matrices(header.slots);
  std::vector<const char*> inputs;
  std::vector<const char*> results;
  for (int64_t slot = 0; slot < header.slots; ++slot) {
    const int64_t i1 = slot % node->ne[1];
    const int64_t i2 = slot / node->ne[1] % node->ne[2];
    const int64_t i3 = slot / node->ne[1] / node->ne[2];
    matrices[slot] = product.ids != nullptr
                         ? reinterpret_cast<const int32_t*>(row_of(product.ids, i2, 0, 0))[i1]
                         : static_cast<int32_t>(i2 * product.weights->ne[2] / node->ne[2]);
    inputs.push_back(row_of(product.input, i1 % product.input->ne[1], i2, i3));
    results.push_back(row_of(node, i1, i2, i3));
  }

  std::FILE* file = std::fopen(path, "w");
  if (file == nullptr) return false;
  std::fwrite(&header, sizeof header, 1, file);
  std::fwrite(matrices.data(), sizeof(int32_t), matrices.size(), file);
  for (const char* input : inputs) std::fwrite(input, sizeof(float), header.k, file);
  for (const char* result : results) std::fwrite(result, sizeof(float), header.rows, file);
  const bool written = std::ferror(file) == 0;
  return std::fclose(file) == 0 && written;
}

}  // namespace tb::shim
