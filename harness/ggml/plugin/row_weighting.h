// MUL of each row by a number of its own, as when experts' results are weighted. ggml takes such a
// row for so many vectors of one element, which can cost half as much as the experts themselves.
#pragma once

#include <cstring>

#include "ggml/plugin/internals.h"

namespace tb::plugin {

class RowWeighting final : public TensorTraits {
 public:
  static bool can_compute(const ggml_tensor* node) {
    if (node->op != GGML_OP_MUL) return false;
    const ggml_tensor* weights = node->src[1];
    const auto is_plain = [](const ggml_tensor* tensor) {
      return tensor->type == GGML_TYPE_F32 && ggml_is_contiguous(tensor);
    };
    return weights->ne[0] == 1 && ggml_nrows(weights) == ggml_nrows(node) &&
           node->ne[0] % kLanes == 0 && is_plain(node) && is_plain(node->src[0]) &&
           is_plain(weights);
  }

  bool work_size(int /*threads*/, const ggml_tensor* /*node*/, size_t& bytes) override {
    bytes = 0;
    return true;
  }

  bool compute_forward(ComputeParams* params, ggml_tensor* node) override {
    const int64_t rows = ggml_nrows(node);
    const int64_t length = node->ne[0];
    const auto* source = static_cast<const float*>(node->src[0]->data);
    auto* target = static_cast<float*>(node->data);  // may be the source
    for (int64_t row = rows * params->thread / params->threads;
         row < rows * (params->thread + 1) / params->threads; ++row) {
      const float weight = static_cast<const float*>(node->src[1]->data)[row];
      for (int64_t at = row * length; at < (row + 1) * length; at += kLanes) {
        Lanes values;
        std::memcpy(&values, source + at, sizeof values);
        values *= weight;
        std::memcpy(target + at, &values, sizeof values);
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kLanes = 4;
  using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;
};

}  // namespace tb::plugin
