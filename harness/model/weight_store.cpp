#include "model/weight_store.h"

#include <cstring>

#include "model/margins.h"
#include "support/sizes.h"
#include "variants/registry.h"

namespace tb {
namespace {

size_t expert_stride(const Tensor& tensor, const tb_kernel& kernel) {
  if (kernel.pack == nullptr) return tensor.matrix_bytes();
  return sizes::round_up(kernel.packed_bytes(tensor.rows, tensor.k), sizes::kLine);
}

const std::byte* pack_tensor(const Tensor& tensor, const tb_kernel& kernel, size_t stride,
                             Arena& arena) {
  Margins margins;
  std::byte* data = margins.allocate(arena, stride * tensor.count, "packed weights").data();
  for (int64_t expert = 0; expert < tensor.count; ++expert) {
    kernel.pack(tensor.row(expert * tensor.rows), tensor.rows, tensor.k, data + expert * stride);
  }
  margins.check();
  return data;
}

}  // namespace

Matrix WeightStore::bind(const Tensor& tensor, const Variant& variant, int copy) {
  const tb_kernel& kernel = *variant.kernel;
  Matrix matrix = bind_plain(tensor);
  matrix.kernel = &kernel;
  matrix.activations = variant.activations;
  matrix.quantizer = &best_quantizer(*variant.activations);
  matrix.stride = expert_stride(tensor, kernel);
  if (kernel.pack == nullptr) {
    matrix.data = plain(tensor, copy).data;
    return matrix;
  }

  const std::byte*& data = packed_[{tensor.data, tensor.bytes(), variant.layout, copy}];
  if (data == nullptr) data = pack_tensor(tensor, kernel, matrix.stride, arena_);
  matrix.data = data;
  return matrix;
}

Tensor WeightStore::plain(Tensor tensor, int copy) {
  if (copy == 0) return tensor;
  const std::byte*& data = packed_[{tensor.data, tensor.bytes(), "plain", copy}];
  if (data == nullptr) {
    std::byte* fresh = arena_.allocate(tensor.bytes());
    std::memcpy(fresh, tensor.data, tensor.bytes());
    data = fresh;
  }
  tensor.data = data;
  return tensor;
}

Matrix bind_plain(const Tensor& tensor) {
  return {tensor.format,         tensor.k,   tensor.rows, tensor.count, tensor.data,
          tensor.matrix_bytes(), tensor.data};
}

}  // namespace tb
