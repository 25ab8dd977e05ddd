// GET_ROWS from a table of embeddings that is also the model's head, and so has been packed.
//
// The rows are read from the model's file. Touching its mapping would bring their neighbours along,
// and soon the table would be in memory twice.
#pragma once

#include <vector>

#include "ggml/plugin/internals.h"
#include "ggml/plugin/model_files.h"

namespace tb::plugin {

inline bool is_plain_lookup(const ggml_tensor* node) {
  return node->op == GGML_OP_GET_ROWS && ggml_is_matrix(node->src[0]) &&
         node->src[1]->type == GGML_TYPE_I32 && ggml_is_contiguous(node->src[1]) &&
         node->type == GGML_TYPE_F32 && ggml_is_contiguous(node);
}

// Every thread calls it.
inline void look_up(const PlaceInFile& place, const ggml_tensor* node,
                    const ComputeParams& params) {
  const ggml_tensor& table = *node->src[0];
  const auto decode = ggml_get_type_traits(table.type)->to_float;
  std::vector<std::byte> row(table.nb[1]);
  for (int64_t i = params.thread; i < ggml_nelements(node->src[1]); i += params.threads) {
    const int64_t id = static_cast<const int32_t*>(node->src[1]->data)[i];
    GGML_ASSERT(id >= 0 && id < table.ne[1]);
    const ssize_t read =
        pread(place.descriptor, row.data(), row.size(), place.offset + id * row.size());
    GGML_ASSERT(read == std::ssize(row) && "the model's file cannot be read");
    decode(row.data(), static_cast<float*>(node->data) + i * table.ne[0], table.ne[0]);
  }
}

}  // namespace tb::plugin
