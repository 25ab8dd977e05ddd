// Matrix products on the thread pool: quantize, prepare, multiply.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "model/schedule.h"
#include "model/staging.h"

namespace tb {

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
  explicit Multiplier(ThreadPool& pool) : pool_(pool), staging_(pool) {}

  // `input` is `tokens` rows of the matrices' k. Neighbouring products with the same kernel share
  // one dispatch and the quantized rows and, if they have the same list, the prepared ones too.
  void multiply(const float* input, int64_t tokens, std::span<const Product> products,
                Role role = Role::kProjection);

  // While `call` runs, kernels get poisoned buffers with margins, and `inspect` sees each dispatch.
  void inspect_during(const std::function<void()>& call, const Inspector& inspect);

  [[nodiscard]] ThreadPool& pool() const { return pool_; }

  // Accumulates until cleared. What is built on this multiplier adds its own operations.
  [[nodiscard]] Profile& profile() { return profile_; }

 private:
  // In these, all the products have the same code.
  using Products = std::span<const Product>;
  void dispatch(const float* input, int64_t tokens, Products products, Role role, Margins* margins);
  void dispatch_inspected(const float* input, int64_t tokens, Products products, Role role);
  void list_jobs(Products products, int64_t tokens);
  Products cut_lists(Products products, int64_t tokens, int64_t length);
  void multiply_jobs(Products products);

  const float* rotate(const Matrix& matrix, const float* input, int64_t tokens);
  void multiply_piece(const Product& product, const Schedule::Piece& piece, int thread);

  ThreadPool& pool_;
  Profile profile_;
  const Inspector* inspector_ = nullptr;
  Staging staging_;
  std::vector<Schedule::Job> jobs_;
  Schedule schedule_;
  std::vector<int32_t> all_tokens_;  // 0, 1, 2, ...
  std::vector<Product> cut_products_;
  Buffer rotated_;
  Buffer inspected_;
};

}  // namespace tb
