#include "model/op_operands.h"

#include <cmath>
#include <cstring>

#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

bool holds_integers(const Operand& operand) {
  return operand.format == "i32" || operand.format == "i64";
}

double element_count(const Operand& operand) {
  const auto& sizes = operand.sizes;
  return static_cast<double>(sizes[0] * sizes[1] * sizes[2] * sizes[3]);
}

// Calls visit(offset in bytes, index in its matrix) for each row, in order.
template <class Visit>
void for_each_operand_row(const Operand& operand, const Visit& visit) {
  const auto& [sizes, strides] = std::tie(operand.sizes, operand.strides);
  for (int64_t i3 = 0; i3 < sizes[3]; ++i3) {
    for (int64_t i2 = 0; i2 < sizes[2]; ++i2) {
      for (int64_t i1 = 0; i1 < sizes[1]; ++i1)
        visit(i1 * strides[1] + i2 * strides[2] + i3 * strides[3], i1);
    }
  }
}

// Both architectures are little-endian, so an I32 is the first half of an I64.
void fill_integers(const OperandValues& values, size_t width, Bytes data) {
  const auto count = static_cast<int64_t>(values.high - values.low) + 1;
  for (size_t i = 0; i < data.size() / width; ++i) {
    const int64_t value = static_cast<int64_t>(values.low) + static_cast<int64_t>(i) % count;
    std::memcpy(&data[i * width], &value, width);
  }
}

void fill_mask(const Operand& operand, const Format& format, Bytes data) {
  const int64_t length = operand.sizes[0];
  std::vector<float> row(length);
  for_each_operand_row(operand, [&](int64_t offset, int64_t token) {
    std::ranges::fill(row, -INFINITY);
    std::fill_n(row.begin(), std::min(operand.values.visible + token, length), 0.0F);
    format.quantize(row.data(), &data[offset], length);
  });
}

// A value beyond the bounds is drawn again, since equal values would leave a sort its choice.
void fill_floats(const OperandValues& wanted, const Format& format, uint64_t seed, Bytes data) {
  std::vector<float> values(data.size() / format.block_bytes * format.block_elements);
  fill_gaussian(values, seed);
  Random random(seed);
  for (float& value : values) {
    const double drawn = wanted.mean + wanted.deviation * value;
    const bool within = drawn >= wanted.low && drawn <= wanted.high;
    value =
        static_cast<float>(within ? drawn : std::lerp(wanted.low, wanted.high, random.uniform()));
  }
  format.quantize(values.data(), data.data(), std::ssize(values));
}

}  // namespace

size_t operand_bytes(const Operand& operand) {
  if (operand.format.empty()) return 0;
  const Format& format = *find_format(operand.format);
  const bool blocks = format.block_elements > 1;
  size_t bytes = format.row_bytes(blocks ? operand.sizes[0] : 1);
  for (size_t d = blocks ? 1 : 0; d < operand.sizes.size(); ++d)
    bytes += (operand.sizes[d] - 1) * operand.strides[d];
  return bytes;
}

size_t op_bytes(const OpShape& node) {
  size_t bytes = operand_bytes(node.result);
  for (const Operand& source : node.sources) bytes += operand_bytes(source);
  return bytes;
}

double op_steps(const OpShape& node) {
  const double results = element_count(node.result);
  if (node.op == kMulMat) return results * static_cast<double>(node.sources[0].sizes[0]);
  if (node.op == kFlashAttention)
    return 2 * results * static_cast<double>(node.sources[1].sizes[1]);
  return static_cast<double>(op_bytes(node));
}

void fill_arbitrary_blocks(uint64_t seed, Bytes data) {
  Random random(seed);
  for (size_t at = 0; at < data.size(); at += sizeof(uint64_t)) {
    const uint64_t word = random.next() & 0x3f3f3f3f3f3f3f3fULL;
    std::memcpy(&data[at], &word, std::min(sizeof word, data.size() - at));
  }
}

void fill_source(const OpShape& node, size_t index, uint64_t seed, Bytes data) {
  const Operand& operand = node.sources[index];
  if (operand.format.empty()) return;
  const Format& format = *find_format(operand.format);
  seed = derive_seed(seed, "source", index);
  if (holds_integers(operand)) {
    fill_integers(operand.values, format.block_bytes, data);
  } else if (node.op == "GET_ROWS" && format.block_elements > 1) {  // it only decodes them
    fill_arbitrary_blocks(seed, data);
  } else if (format.quantize == nullptr) {
    const int64_t k = operand.sizes[0];
    fill_synthetic(format, k, static_cast<int64_t>(data.size() / format.row_bytes(k)), seed,
                   data.data());
  } else if (operand.values.visible > 0) {
    fill_mask(operand, format, data);
  } else {
    fill_floats(operand.values, format, seed, data);
  }
}

bool is_known_operand(const Operand& operand) {
  if (operand.format.empty() || holds_integers(operand)) return true;
  const Format* format = find_format(operand.format);
  return format != nullptr && format->can_be_judged();
}

DenseOperand read_operand(const Operand& operand, std::span<const std::byte> data) {
  if (operand.format.empty()) return {};
  const Format& format = *find_format(operand.format);
  DenseOperand dense{operand.sizes,
                     std::vector<float>(static_cast<size_t>(element_count(operand)))};
  float* next = dense.values.data();
  const bool integers = holds_integers(operand);
  const bool by_element = integers || operand.strides[0] != format.block_bytes;
  const int64_t piece = by_element ? format.block_elements : operand.sizes[0];
  for_each_operand_row(operand, [&](int64_t offset, int64_t /*index*/) {
    for (int64_t i = 0; i * piece < operand.sizes[0]; ++i, next += piece) {
      const std::byte* at = &data[offset + i * operand.strides[0]];
      if (integers) {
        int32_t value = 0;
        std::memcpy(&value, at, sizeof value);
        *next = static_cast<float>(value);
      } else {
        format.dequantize(at, next, piece);
      }
    }
  });
  return dense;
}

}  // namespace tb
