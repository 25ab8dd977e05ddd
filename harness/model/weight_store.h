// Packs tensors into their kernels' layouts, once for all the arms that agree on a layout.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "machine/memory.h"
#include "model/matrix.h"
#include "model/tensor.h"
#include "variants/variant.h"

namespace tb {

// Tensors are told apart by address, so a store must not outlive a reset of their arena or its own.
class WeightStore {
 public:
  explicit WeightStore(Arena& arena) : arena_(arena) {}

  // Variants with the same layout and `copy` share memory. Copy 0 of the plain layout is the
  // tensor itself. `variant` must be able to run here.
  Matrix bind(const Tensor& tensor, const Variant& variant, int copy = 0);

  // The same for code that reads plain rows by itself.
  Tensor plain(Tensor tensor, int copy);

  // A value for `copy` that nobody else has. These are negative.
  int unshared_copy() { return --last_unshared_copy_; }

 private:
  using Key = std::tuple<const std::byte*, size_t, std::string, int>;  // data, bytes, layout, copy

  Arena& arena_;
  std::map<Key, const std::byte*> packed_;
  int last_unshared_copy_ = 0;
};

// For plain code, which reads the tensor where it lies.
Matrix bind_plain(const Tensor& tensor);

}  // namespace tb
