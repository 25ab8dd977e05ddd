#include "proof/parity_data.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "formats/half.h"
#include "formats/rounding.h"
#include "model/sample_rows.h"
#include "proof/parity_oracle.h"

namespace tb {
namespace {

// Where signed and unsigned codes of any width have their limits.
constexpr std::array kLimitBytes = {0x00, 0xff, 0x7f, 0x80, 0x81};

// A sum of 32 codes, times their scale, is a finite f16 up to this scale, and an exact one up to
// this code.
constexpr float kLargestScaleOfHalfSum = 8;
constexpr int kLargestCodeOfHalfSum = 64;
constexpr float kDeviationOfHalfSum = 1.0F / 128;  // keeps it finite in spite of outliers

// Whether a decoded value may occur in this kind of data. Each range is that of the widest format
// with f16 scales, Q6_K, and within it no product overflows or underflows.
bool suits(DataKind data, float value) {
  const float size = std::fabs(value);
  if (data >= DataKind::kQuantized) return std::isfinite(size);
  if (data == DataKind::kExactSums)
    return size <= 256 && 32 * size == static_cast<float>(static_cast<int>(32 * size));
  if (data == DataKind::kExtreme) return size == 0 || (size >= 0x1p-20F && size <= 4096);
  return size == 0 || (size >= 0x1p-24F && size <= 0x1p28F);
}

int64_t count_unsuitable(DataKind data, std::span<const float> values) {
  return std::ranges::count_if(values, [&](float value) { return !suits(data, value); });
}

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
  return decoded(format, block);
}

// Changes one byte at a time to push the block's sum as far as it goes in `direction`. That finds
// the limits of codes and group scales together without knowing where the format keeps them.
Row push_to_limit(const Format& format, Row block, float direction) {
  std::vector<int> candidates(kLimitBytes.begin(), kLimitBytes.end());
  // A table of 16 entries may have its limits at any code.
  for (int code = 1; code < 15; ++code) candidates.push_back(0x11 * code);
  for (std::byte& byte : block) {
    std::byte best = byte;
    float best_sum = -INFINITY;
    for (const int candidate : candidates) {
      byte = static_cast<std::byte>(candidate);
      const std::vector<float> values = values_at_unit_scale(format, block);
      const float sum = direction * std::reduce(values.begin(), values.end());
      if (sum <= best_sum || count_unsuitable(DataKind::kExtreme, values) > 0) continue;
      best = byte;
      best_sum = sum;
    }
    byte = best;
  }
  return block;
}

std::vector<Row> find_extreme_blocks(const Format& format) {
  std::vector<Row> blocks;
  for (const int fill : kLimitBytes) {
    const Row filled(format.block_bytes, static_cast<std::byte>(fill));
    blocks.insert(blocks.end(),
                  {filled, push_to_limit(format, filled, 1), push_to_limit(format, filled, -1)});
  }
  return blocks;
}

// Random blocks that suit the kind of data. Starting from a block of ones, each byte in turn is
// drawn again until the block is no less suitable than before (Gibbs sampling).
std::vector<Row> find_suitable_blocks(const Format& format, DataKind data, Random& random) {
  Row block(format.block_bytes);
  format.quantize(std::vector(format.block_elements, 1.0F).data(), block.data(),
                  format.block_elements);
  const auto unsuitable = [&] { return count_unsuitable(data, decoded(format, block)); };
  std::vector<Row> blocks;
  for (int sweep = 0; sweep < 256; ++sweep) {
    for (std::byte& byte : block) {
      const int64_t before = unsuitable();
      do {
        byte = static_cast<std::byte>(random.next());
      } while (unsuitable() > before);
    }
    if (unsuitable() == 0) blocks.push_back(block);
  }
  if (blocks.empty()) throw std::runtime_error("no test data suits " + std::string(format.name));
  return blocks;
}

// The largest activation code at which every float sum is exact: a multiple of 1/32 * 1/32, the
// smallest product, and below 2^24 of them.
int exact_amplitude(int64_t k, float largest_weight) {
  const double room = 0x1p24 / 4;  // both operands' scales may be 1/16
  const auto length = static_cast<double>(k);
  // Signs are random, so sums grow as sqrt(K). The largest weight is well above the typical one
  // even with a kernel's offset added, which puts this limit over 12 standard deviations away.
  // Q6_K reaches the least code, 1, at K = 16384, and still has 10 deviations at K = 53248.
  const double signed_limit = room / (8 * (16 * largest_weight) * std::sqrt(length));
  // Table kernels also sum magnitudes, and double them.
  const double magnitude_limit = room / (4 * length);
  return static_cast<int>(std::clamp(std::min(signed_limit, magnitude_limit), 1.0, 127.0));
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

Row sample_row(const Format& format, DataKind data, int64_t k, Random& random) {
  int64_t first = 0;
  int64_t end = kNormalSamples;
  if (data == DataKind::kHeavyTailed) first = std::exchange(end, end + kOutlierSamples);
  if (data == DataKind::kExtreme) first = std::exchange(end, kSamples) + kOutlierSamples;
  const int64_t sample = first + static_cast<int64_t>(random.below(end - first));
  Row row(format.row_bytes(k));
  fill_from_sample(format, sample, random.next(), row);
  return row;
}

OperandSource::OperandSource(const KernelFormats& formats, uint64_t seed)
    : formats_(formats), random_(seed), normals_(4096) {
  for (float& value : normals_) value = random_.normal();
}

Operands OperandSource::make(const ParityCase& shape) {
  const bool long_rows = shape.k > 1024;
  Operands operands{.k = shape.k};
  operands.weights = row_list(shape.rows, long_rows ? 5 : 19, random_,
                              [&] { return weight_row(shape.data, shape.k); });
  largest_weight_ = 0;
  for (Row& row : operands.weights.distinct)
    largest_weight_ = std::max(largest_weight_, make_suitable(formats_.weights, shape.data, row));
  operands.tokens = row_list(shape.tokens, long_rows ? 3 : 5, random_,
                             [&] { return token_row(shape.data, shape.k); });
  for (Row& row : operands.tokens.distinct) make_suitable(formats_.activations, shape.data, row);
  return operands;
}

// Replaces the blocks that decode to unsuitable values, such as a NaN or a float of any exponent.
// Returns the largest magnitude in the row.
float OperandSource::make_suitable(const Format& format, DataKind data, Row& row) {
  std::vector<float> values = decoded(format, row);
  const size_t blocks_of_ours = format.quantize != nullptr ? row.size() / format.block_bytes : 0;
  for (size_t b = 0; b < blocks_of_ours; ++b) {
    const std::span block(&values[b * format.block_elements], format.block_elements);
    if (count_unsuitable(data, block) == 0) continue;
    std::vector<Row>& blocks = suitable_blocks_[{&format, data}];
    if (blocks.empty()) blocks = find_suitable_blocks(format, data, random_);
    const Row& replacement = blocks[random_.below(blocks.size())];
    std::ranges::copy(replacement, &row[b * format.block_bytes]);
    format.dequantize(replacement.data(), block.data(), format.block_elements);
  }
  for (size_t at = 0; format.make_canonical != nullptr && at < row.size(); at += format.block_bytes)
    format.make_canonical(&row[at]);
  return largest_magnitude(values.data(), static_cast<int>(values.size()));
}

Row OperandSource::weight_row(DataKind data, int64_t k) {
  const Format& format = formats_.weights;
  if (format.quantize == nullptr) return sample_row(format, data, k, random_);
  if (data >= DataKind::kQuantized) return quantized_row(format, data, k, 0.02F);
  Row row(format.row_bytes(k));
  if (data == DataKind::kExtreme) {
    if (extreme_blocks_.empty()) extreme_blocks_ = find_extreme_blocks(format);
    // Runs of one block, for the kernels that add several up before they widen.
    const Row* block = nullptr;
    for (size_t at = 0; at < row.size(); at += format.block_bytes) {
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
  const bool has_byte_codes =
      values_at_unit_scale(format, Row(format.block_bytes, std::byte{0x80})).front() == -128;
  if (has_byte_codes && (formats_.flags & TB_ACCEPTS_WEIGHT_MINUS_128) == 0)
    std::ranges::replace(row, std::byte{0x80}, std::byte{0x81});
  set_scales(format, row, [&] { return scale_for(data); });
  return row;
}

Row OperandSource::token_row(DataKind data, int64_t k) {
  const Format& format = formats_.activations;
  if (data >= DataKind::kQuantized)
    return quantized_row(format, data, k, format.rounded_sum != nullptr ? kDeviationOfHalfSum : 1);
  const int64_t group = scale_group_of(format);
  std::vector<float> scales(k / group);
  const float largest = format.rounded_sum != nullptr ? kLargestScaleOfHalfSum : INFINITY;
  for (float& scale : scales) scale = std::clamp(scale_for(data), -largest, largest);
  const std::vector<int8_t> codes = token_codes(data, k);
  Row row(format.row_bytes(k));
  if (format.encode != nullptr) {
    format.encode(codes.data(), scales.data(), row.data(), k);
  } else {
    std::vector<float> values(k);
    for (int64_t i = 0; i < k; ++i) values[i] = static_cast<float>(codes[i]) * scales[i / group];
    format.quantize(values.data(), row.data(), k);
  }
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
  int amplitude = exact_amplitude(k, largest_weight_);
  if (formats_.activations.rounded_sum != nullptr)
    amplitude = std::min(amplitude, kLargestCodeOfHalfSum);
  const int lowest = (formats_.flags & TB_ACCEPTS_ACTIVATION_MINUS_128) != 0 ? -128 : -127;
  std::vector<int8_t> codes(k);
  int sign_pattern = 0;
  for (int64_t i = 0; i < k; ++i) {
    int code = 0;
    if (data == DataKind::kExtreme) {
      // All high, all low, alternating or at random, for 256 codes at a time.
      if (i % 256 == 0) sign_pattern = draw(4);
      const std::array<int64_t, 4> low = {0, 1, i % 2, draw(2)};
      code = low.at(sign_pattern) != 0 ? lowest : 127;
    } else if (data == DataKind::kExactSums) {
      code = draw(2 * amplitude) - amplitude;
      code += static_cast<int>(code >= 0);  // never 0, so that every weight counts
    } else {
      code = lowest + draw(128 - lowest);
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

}  // namespace tb
