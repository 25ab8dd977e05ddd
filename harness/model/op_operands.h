// The data of an op's operands.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "records/op.h"
#include "support/poison.h"

namespace tb {

// From its first byte to its last, with any gaps. 0 for an absent one.
size_t operand_bytes(const Operand& operand);

// Of the sources and the result together.
size_t op_bytes(const OpShape& node);

// A rough count of its floating-point work.
double op_steps(const OpShape& node);

void fill_source(const OpShape& node, size_t index, uint64_t seed, Bytes data);

// Valid blocks of any format without its quantizer: every scale in them is small and finite.
void fill_arbitrary_blocks(uint64_t seed, Bytes data);

// An operand's values, without gaps.
struct DenseOperand {
  std::array<int64_t, 4> sizes{};
  std::vector<float> values;

  [[nodiscard]] int64_t rows() const { return sizes[1] * sizes[2] * sizes[3]; }

  // An index beyond a size wraps around, as where ggml broadcasts.
  [[nodiscard]] const float* row(int64_t i1, int64_t i2 = 0, int64_t i3 = 0) const {
    return &values[sizes[0] *
                   (i1 % sizes[1] + sizes[1] * (i2 % sizes[2] + sizes[2] * (i3 % sizes[3])))];
  }
};

// Whether its values can be both made and read.
bool is_known_operand(const Operand& operand);

DenseOperand read_operand(const Operand& operand, std::span<const std::byte> data);

}  // namespace tb
