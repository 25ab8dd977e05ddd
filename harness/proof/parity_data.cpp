#include "proof/parity_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "formats/half.h"
#include "formats/rounding.h"

namespace tb {
namespace {

constexpr std::array kLimitBytes = {std::byte{0x00}, std::byte{0xff}, std::byte{0x7f},
                                    std::byte{0x80}, std::byte{0x81}};

template <class Scale>
void set_scales(const Format& format, Row& row, const Scale& next_scale) {
  for (size_t block = 0; block < row.size(); block += format.block_bytes) {
    for (const int offset : format.half_offsets) {
      const Half scale = to_half(next_scale());
      std::memcpy(&row[block + offset], &scale, sizeof scale);
    }
  }
}

std::vector<float> values_at_unit_scale(const Format& format, Row block) {
  set_scales(format, block, [] { return 1.0F; });
  std::vector<float> values(format.block_elements);
  format.dequantize(block.data(), values.data(), format.block_elements);
  return values;
}

// Changes one byte at a time to push the block's sum as far as it goes in `direction`. That finds
// the limits of codes and group scales together without knowing where the format keeps them.
Row push_to_limit(const Format& format, Row block, float direction) {
  for (std::byte& byte : block) {
    std::byte best = byte;
    float best_sum = -INFINITY;
    for (const std::byte candidate : kLimitBytes) {
      byte = candidate;
      const std::vector<float> values = values_at_unit_scale(format, block);
      const float sum = direction * std::accumulate(values.begin(), values.end(), 0.0F);
      if (sum > best_sum) best = candidate;
      best_sum = std::max(best_sum, sum);
    }
    byte = best;
  }
  return block;
}

std::vector<Row> find_extreme_blocks(const Format& format) {
  std::vector<Row> blocks;
  for (const std::byte fill : kLimitBytes) {
    const Row filled(format.block_bytes, fill);
    blocks.push_back(filled);
    for (const float direction : {1.0F, -1.0F}) {
      blocks.push_back(push_to_limit(format, filled, direction));
    }
  }
  return blocks;
}

template <class Make>
RowList row_list(int64_t count, int64_t most_distinct, Random& random, const Make& make_row) {
  RowList list;
  const auto distinct = static_cast<uint32_t>(std::min(count, most_distinct));
  for (uint32_t i = 0; std::cmp_less(i, count); ++i) {
    if (i < distinct) list.distinct.push_back(make_row());
    list.order.push_back(i < distinct ? i : static_cast<uint32_t>(random.below(distinct)));
  }
  return list;
}

}  // namespace

OperandSource::OperandSource(const tb_kernel& kernel, uint64_t seed)
    : weights_(*find_format(kernel.weight_format)),
      activations_(*find_format(kernel.activation_format)),
      weights_avoid_minus_128_(weights_.name == "q8_0" &&
                               (kernel.flags & TB_ACCEPTS_WEIGHT_MINUS_128) == 0),
      lowest_activation_((kernel.flags & TB_ACCEPTS_ACTIVATION_MINUS_128) != 0 ? -128 : -127),
      random_(seed),
      normals_(4096),
      extreme_blocks_(find_extreme_blocks(weights_)) {
  for (float& value : normals_) value = random_.normal();
  for (const Row& block : extreme_blocks_) {
    const std::vector<float> values = values_at_unit_scale(weights_, block);
    largest_weight_ =
        std::max(largest_weight_, largest_magnitude(values.data(), weights_.block_elements));
  }
}

Operands OperandSource::make(const ParityCase& shape) {
  const bool long_rows = shape.k > 1024;
  return {
      .k = shape.k,
      .weights = row_list(shape.rows, long_rows ? 5 : 19, random_,
                          [&] { return weight_row(shape.data, shape.k); }),
      .tokens = row_list(shape.tokens, long_rows ? 3 : 5, random_,
                         [&] { return token_row(shape.data, shape.k); }),
  };
}

Row OperandSource::weight_row(DataKind data, int64_t k) {
  if (data >= DataKind::kQuantized) return quantized_row(weights_, data, k, 0.02F);
  Row row(weights_.row_bytes(k));
  if (data == DataKind::kExtreme) {
    // Runs of one block, for the kernels that add several up before they widen.
    const Row* block = nullptr;
    for (size_t at = 0; at < row.size(); at += weights_.block_bytes) {
      if (block == nullptr || random_.below(8) == 0) {
        block = &extreme_blocks_[random_.below(extreme_blocks_.size())];
      }
      std::memcpy(&row[at], block->data(), block->size());
    }
  } else {
    for (size_t at = 0; at < row.size(); at += sizeof(uint64_t)) {
      const uint64_t bytes = random_.next();
      std::memcpy(&row[at], &bytes, std::min(sizeof bytes, row.size() - at));
    }
  }
  if (weights_avoid_minus_128_) std::ranges::replace(row, std::byte{0x80}, std::byte{0x81});
  set_scales(weights_, row, [&] { return scale_for(data); });
  return row;
}

Row OperandSource::token_row(DataKind data, int64_t k) {
  if (data >= DataKind::kQuantized) return quantized_row(activations_, data, k, 1);
  std::vector<float> scales(k / activations_.scale_group);
  for (float& scale : scales) scale = scale_for(data);
  Row row(activations_.row_bytes(k));
  activations_.encode(token_codes(data, k).data(), scales.data(), row.data(), k);
  return row;
}

Row OperandSource::quantized_row(const Format& format, DataKind data, int64_t k, float deviation) {
  const auto normal = [&] { return normals_[random_.below(normals_.size())]; };
  const bool heavy = data == DataKind::kHeavyTailed;
  std::vector<float> values(k);
  float spread = deviation;
  for (int64_t i = 0; i < k; ++i) {
    if (heavy && i % 32 == 0 && random_.below(4) == 0) {
      spread = random_.below(8) == 0 ? 0 : deviation * std::exp(std::min(2 * normal(), 7.0F));
    }
    const float outlier = heavy && random_.below(64) == 0 ? 30 : 1;
    values[i] = spread * outlier * normal();
  }
  Row row(format.row_bytes(k));
  format.quantize(values.data(), row.data(), k);
  return row;
}

std::vector<int8_t> OperandSource::token_codes(DataKind data, int64_t k) {
  const auto draw = [&](int bound) { return static_cast<int>(random_.below(bound)); };
  const int amplitude = exact_amplitude(k);
  std::vector<int8_t> codes(k);
  int sign_pattern = 0;
  for (int64_t i = 0; i < k; ++i) {
    int code = 0;
    if (data == DataKind::kExtreme) {
      // All high, all low, alternating or at random, for 256 codes at a time.
      if (i % 256 == 0) sign_pattern = draw(4);
      const std::array<int64_t, 4> low = {0, 1, i % 2, draw(2)};
      code = low.at(sign_pattern) != 0 ? lowest_activation_ : 127;
    } else if (data == DataKind::kExactSums) {
      code = draw(2 * amplitude) - amplitude;
      code += static_cast<int>(code >= 0);  // never 0, so that every weight counts
    } else {
      code = lowest_activation_ + draw(128 - lowest_activation_);
    }
    codes[i] = static_cast<int8_t>(code);
  }
  return codes;
}

float OperandSource::scale_for(DataKind data) {
  const float sign = random_.below(2) == 0 ? 1 : -1;
  if (data == DataKind::kExactSums) return random_.below(2) == 0 ? sign / 32 : sign / 16;
  if (data == DataKind::kExtreme) return sign * static_cast<float>(1 + random_.uniform()) / 64;
  // Any finite f16, and one time in eight a subnormal one.
  const uint64_t magnitude = random_.below(random_.below(8) == 0 ? 0x400 : 0x7c00);
  return sign * to_float(Half{static_cast<uint16_t>(magnitude)});
}

// The largest activation code at which every float sum is a whole number of the smallest product
// of scales, below 2^24. Two scales of 1 or 2 make a term up to 4 times its integer.
int OperandSource::exact_amplitude(int64_t k) const {
  const double room = 0x1p24 / 4;
  const auto length = static_cast<double>(k);
  // Signs are random, so sums grow as sqrt(K). The largest weight is well above the typical one
  // even with a kernel's offset added, which puts this limit over 12 standard deviations away.
  // Q6_K reaches the least code, 1, at K = 16384, and still has 10 deviations at K = 53248.
  const double signed_limit = room / (8 * largest_weight_ * std::sqrt(length));
  // Table kernels also sum magnitudes, and double them.
  const double magnitude_limit = room / (4 * length);
  return static_cast<int>(std::clamp(std::min(signed_limit, magnitude_limit), 1.0, 127.0));
}

}  // namespace tb
