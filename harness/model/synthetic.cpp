#include "model/synthetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "model/sample_rows.h"
#include "support/error.h"
#include "support/random.h"

namespace tb {
namespace {

constexpr int64_t kPoolElements = 1 << 17;

const std::vector<float>& gaussian_pool() {
  static const std::vector<float> pool = [] {
    Random random(kPoolElements);
    std::vector<float> values(kPoolElements);
    for (float& value : values) value = random.normal();
    return values;
  }();
  return pool;
}

// Quantizing is slow, so each format and row length does it once.
const std::vector<std::byte>& block_pool(const Format& format, int64_t k) {
  thread_local std::map<std::pair<const Format*, int64_t>, std::vector<std::byte>> pools;
  std::vector<std::byte>& pool = pools[{&format, k}];
  if (pool.empty()) {
    std::vector<float> values = gaussian_pool();
    for (float& value : values) value /= std::sqrt(static_cast<float>(k));
    pool.resize(format.row_bytes(kPoolElements));
    format.quantize(values.data(), pool.data(), kPoolElements);
  }
  return pool;
}

}  // namespace

void fill_synthetic(const Format& format, int64_t k, int64_t rows, uint64_t seed,
                    void* destination) {
  const size_t row_bytes = format.row_bytes(k);
  const std::span out(static_cast<std::byte*>(destination), row_bytes * rows);
  if (format.quantize != nullptr) {
    fill_from_pool(block_pool(format, k), format.block_bytes, format.row_bytes(kRunElements), seed,
                   out);
    return;
  }
  if (format.samples == nullptr)
    throw InputError(fmt::format("there are no synthetic weights in {}", format.name));
  Random random(seed);
  for (int64_t row = 0; row < rows; ++row) {
    const auto sample = static_cast<int64_t>(random.below(kNormalSamples));
    fill_from_sample(format, sample, random.next(), out.subspan(row * row_bytes, row_bytes));
  }
}

void fill_gaussian(std::span<float> values, uint64_t seed) {
  fill_from_pool(std::as_bytes(std::span(gaussian_pool())), sizeof(float),
                 kRunElements * sizeof(float), seed, std::as_writable_bytes(values));
}

Tensor synthetic_tensor(const Format& format, int64_t k, int64_t rows, int64_t count, uint64_t seed,
                        Arena& arena) {
  Tensor tensor{.format = &format, .k = k, .rows = rows, .count = count};
  std::byte* data = arena.allocate(tensor.bytes());
  fill_synthetic(format, k, rows * count, seed, data);
  tensor.data = data;
  return tensor;
}

std::vector<int32_t> random_tokens(int64_t count, int64_t vocabulary, uint64_t seed) {
  Random random(derive_seed(seed, "tokens"));
  std::vector<int32_t> tokens(count);
  for (int32_t& token : tokens) token = static_cast<int32_t>(random.below(vocabulary));
  return tokens;
}

}  // namespace tb
