// Calls a kernel as the levels do, but on guarded and poisoned buffers.
#pragma once

#include <tierbench/kernel.h>

#include <functional>
#include <string>
#include <vector>

#include "model/arm_fault.h"
#include "proof/parity_buffer.h"
#include "records/proof.h"
#include "support/random.h"

namespace tb {

// Ends a proof: the code under proof is at fault.
struct ProofFailure : ArmFault {
  ProofFailure(Failure failure, const std::string& reason, bool no_memory = false)
      : ArmFault(reason), kind(failure), out_of_memory(no_memory) {}

  Failure kind;
  bool out_of_memory;  // it threw std::bad_alloc, which is not its fault under `ulimit -v`
};

// Is called before each step of a proof, so that a crash can be blamed on it. May be empty.
using Announce = std::function<void(const std::string& step)>;

// Announces the step, and names it in any ProofFailure that `body` throws.
void run_step(const Announce& announce, const std::string& step, const std::function<void()>& body);

// Throws ProofFailure if the routine throws, or changes the floating-point control state.
void call_kernel(const char* routine, const std::function<void()>& call);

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

// Throws ProofFailure as `call_kernel` does, and for a write where none belongs.
class GuardedCall {
 public:
  GuardedCall(const tb_kernel& kernel, uint64_t seed) : kernel_(kernel), random_(seed) {}

  // Packs the weights and prepares the tokens. With kUnaligned, `prepare` and `multiply` also work
  // in pieces and out of order, as threads do.
  void load(const Operands& operands, Position position = Position::kAtEnd);

  // Result r of token t is at [t * rows + r].
  std::vector<float> multiply();

  // One plain call with `product`, for the trace and for threads.
  void prepare_unchecked() const;
  void multiply_unchecked() const;

  // What `load` has made. `prepared` is writable until `multiply`.
  Bytes weights;
  Bytes prepared;
  tb_product product{};  // the call for the whole matrix

 private:
  void load_weights(const RowList& rows);
  void load_tokens(const RowList& tokens);
  void prepare();
  void place_scratch();
  size_t size_from(const char* routine, size_t (*bytes)(int64_t, int64_t), int64_t count) const;
  std::vector<std::pair<int64_t, int64_t>> pieces(int64_t count, int64_t granule);

  const tb_kernel& kernel_;
  Random random_;
  Position position_ = Position::kAtEnd;
  GuardedBuffer plain_, packed_, token_list_, prepared_, scratch_, out_;
  std::vector<GuardedBuffer> token_rows_;
  Bytes output_;
};

}  // namespace tb
