// One node of a ggml graph, described well enough to run it alone.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace tb {

// ggml's names for a plain product of weights, and for one through routed experts.
inline constexpr const char* kMulMat = "MUL_MAT";
inline constexpr const char* kMulMatId = "MUL_MAT_ID";
inline constexpr const char* kFlashAttention = "FLASH_ATTN_EXT";

// What an operand holds. Floats are normal within the bounds, and integers count up through them.
struct OperandValues {
  double low = 0;
  double high = 0;
  double mean = 0;
  double deviation = 0;
  // In a causal mask: the finite values of its first row. Each further row has one more.
  int64_t visible = 0;

  auto operator<=>(const OperandValues&) const = default;
};

struct Operand {
  std::string format;                // empty for a source that the node does not have
  std::array<int64_t, 4> sizes{};    // the fastest dimension first
  std::array<int64_t, 4> strides{};  // in bytes
  OperandValues values;

  auto operator<=>(const Operand&) const = default;
};

struct OpShape {
  std::string op;
  std::string function;  // which one a GLU or a UNARY applies, as in "SWIGLU"; else the op again
  std::vector<int32_t> parameters;  // ggml's op_params, as words
  Operand result;
  std::vector<Operand> sources;
  int64_t depth = 0;     // tokens that were already in the context
  bool threaded = true;  // at `gemm`; otherwise at `kernel`

  auto operator<=>(const OpShape&) const = default;
};

// The time that an engine spends in one op on one format.
struct OpTime {
  std::string op;  // empty for the time outside the graph
  std::string format;
  bool weights = false;  // it multiplies by the model's weights
  double ns = 0;         // per call
};

}  // namespace tb
