// Matrix products on the thread pool: quantize, prepare, multiply.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "machine/thread_pool.h"
#include "model/margins.h"
#include "model/matrix.h"
#include "model/profile.h"

namespace tb {

// One matrix times a gathered list of the input's rows.
struct Product {
  const Matrix* matrix = nullptr;
  float* out = nullptr;  // row r of the list's entry t goes to out[t * matrix->rows + r]
  int64_t expert = 0;
  std::span<const int32_t> list;  // empty for all of the input's rows
};

// Products of one kernel that have just been computed together.
struct Dispatch {
  const float* input;  // `tokens` rows, as they went to the quantizer
  int64_t tokens;
  std::span<const Product> products;
  const Margins& margins;  // of their output, prepared activations and scratch
};

using Inspector = std::function<void(const Dispatch&)>;

// Its buffers only grow, so a repeated workload allocates nothing and faults no page in.
class Multiplier {
 public:
  explicit Multiplier(ThreadPool& pool);
  ~Multiplier();
  Multiplier(const Multiplier&) = delete;
  Multiplier& operator=(const Multiplier&) = delete;

  // `input` is `tokens` rows of the matrices' k. Neighbouring products with the same kernel share
  // one dispatch and the quantized rows and, if they have the same list, the prepared ones too.
  void multiply(const float* input, int64_t tokens, std::span<const Product> products,
                Role role = Role::kProjection);

  // While `call` runs, kernels get poisoned buffers with margins, and `inspect` sees each dispatch.
  void inspect_during(const std::function<void()>& call, const Inspector& inspect);

  [[nodiscard]] ThreadPool& pool() const;

  // Accumulates until cleared. What is built on this multiplier adds its own operations.
  [[nodiscard]] Profile& profile() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tb
