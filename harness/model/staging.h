// Brings activations into the form that a kernel reads: quantize, then prepare.
//
// Long lists of tokens are staged in dispatches of their own, split over the threads. But a single
// token cannot be split, and among many experts each list mostly has one reader. There a thread
// stages what it needs itself, in its own cache and with no barrier.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "machine/memory.h"
#include "machine/thread_pool.h"
#include "model/margins.h"
#include "model/matrix.h"
#include "model/profile.h"
#include "support/sizes.h"

namespace tb {

class Staging {
 public:
  explicit Staging(ThreadPool& pool) : pool_(pool), workers_(pool.size()) {}

  // Starts on products with the same code, and does the shared part of the work, timed in `time`.
  // With `margins`, prepared activations and scratch are poisoned, and each has a margin after it.
  void begin(const float* input, int64_t tokens, std::span<const Product> products,
             ProductTime& time, Margins* margins);

  // Sets the call's tokens, prepared activations and scratch. Plain code gets rows of floats.
  void complete(tb_product& call, size_t product, int thread);

  // Moves what the threads did by themselves out of `time.multiply`.
  void account(ProductTime& time) const;

 private:
  struct List {
    std::span<const int32_t> rows;  // as in Product
    int64_t count = 0;
    size_t first_pointer = 0;
    size_t prepared_offset = 0;

    [[nodiscard]] int64_t row(int64_t entry) const { return rows.empty() ? entry : rows[entry]; }
  };

  struct alignas(sizes::kLine) Worker {
    Buffer quantized;
    Buffer prepared;
    Buffer scratch;
    const void* own_row = nullptr;
    const List* staged = nullptr;
    double quantize_seconds = 0;
    double prepare_seconds = 0;
  };

  static constexpr const char* kPreparedName = "prepared activations";

  enum class By : uint8_t { kNobody, kWholePool, kEachThread };

  void find_lists(std::span<const Product> products, int64_t tokens);
  void lay_out(int64_t tokens);
  void reset(Worker& worker) const;
  [[nodiscard]] size_t prepared_size(int64_t tokens) const {
    return code_->kernel->prepared_bytes(tokens, code_->k);
  }
  void reserve(Buffer& buffer, size_t bytes, const char* name) const;
  void quantize(int64_t row, void* out) const;
  void prepare_together();
  void stage_alone(const List& list, tb_tokens tokens, Worker& worker) const;

  ThreadPool& pool_;
  std::vector<Worker> workers_;
  Buffer quantized_;
  Buffer prepared_;

  // The current products.
  const Matrix* code_ = nullptr;  // stands for all of their formats, lengths and kernels
  const float* input_ = nullptr;
  Margins* margins_ = nullptr;
  std::vector<List> lists_;
  std::vector<size_t> list_of_product_;
  std::vector<const void*> pointers_;
  int64_t longest_ = 0;
  size_t quantized_stride_ = 0;
  size_t scratch_bytes_ = 0;
  By quantize_by_ = By::kNobody;
  By prepare_by_ = By::kNobody;
};

}  // namespace tb
