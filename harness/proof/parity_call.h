// Drives a kernel as the levels do, but on guarded and poisoned buffers.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "proof/parity_buffer.h"
#include "support/random.h"

namespace tb {

using Row = std::vector<std::byte>;

// A list that repeats a few distinct rows, which keeps the oracle cheap however long it is.
struct RowList {
  std::vector<Row> distinct;
  std::vector<uint32_t> order;  // indices into `distinct`

  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(order.size()); }
};

struct Operands {
  int64_t k = 0;
  RowList weights;
  RowList tokens;
};

// A routine of the kernel has thrown, or has asked for a size that cannot be meant.
struct KernelFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool address_space_is_limited();

// Turns what the routine throws into a KernelFault, unless a limit that the user set explains it.
void call_kernel(const char* routine, const std::function<void()>& call);

class GuardedCall {
 public:
  GuardedCall(const tb_kernel& kernel, uint64_t seed) : kernel_(kernel), random_(seed) {}

  // Packs the weights and places the tokens. With `split`, `prepare` and `multiply` will work in
  // pieces and out of order, as threads do.
  void load(const Operands& operands, Position position = Position::kAtEnd, bool split = false);

  Bytes prepare();

  // Result r of token t is at [t * rows + r].
  std::vector<float> multiply();

  [[nodiscard]] Bytes weights() const { return weights_; }

  // After `prepare`, the call for the whole matrix.
  [[nodiscard]] const tb_product& product() const { return product_; }

  // The first write seen where none belongs; empty if there was none.
  [[nodiscard]] const std::string& stray_write() const { return stray_write_; }

  // The first routine that left the floating-point control state changed, and how; empty if none.
  // The state is restored after each call.
  [[nodiscard]] const std::string& float_control_change() const { return float_control_change_; }

 private:
  void call(const char* routine, const std::function<void()>& body);
  size_t size_from(const char* routine, size_t (*bytes)(int64_t, int64_t), int64_t count);
  void load_weights(const RowList& rows);
  void load_tokens(const RowList& tokens);
  void place_scratch();
  void multiply_rows(int64_t begin, int64_t end, std::vector<float>& results);
  std::vector<std::pair<int64_t, int64_t>> pieces(int64_t count, int64_t granule);
  void expect_clean(bool clean, const char* complaint);

  const tb_kernel& kernel_;
  Random random_;
  Position position_ = Position::kAtEnd;
  bool split_ = false;
  GuardedBuffer plain_, packed_, token_list_, prepared_, scratch_, out_;
  std::deque<GuardedBuffer> token_rows_;
  Bytes weights_;
  Bytes output_;
  tb_product product_{};
  std::string stray_write_;
  std::string float_control_change_;
};

}  // namespace tb
