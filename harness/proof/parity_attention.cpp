#include "proof/parity_attention.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numbers>
#include <sstream>

#include "formats/catalogue.h"
#include "formats/half.h"

namespace tb {
namespace {

const Format& format_of(ops::CacheType type) {
  constexpr std::array kNames = {"f32", "f16", "q8_0"};
  return *find_format(kNames[static_cast<int>(type)]);
}

// Every pair of types with every masking, on both sides of each boundary that the kernel has.
std::vector<AttentionCase> attention_cases(Random& random) {
  constexpr int kCases = 3 * 3 * 4 * 3;
  const auto one_of = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random.below(values.size())];
  };
  const auto size_for = [&](ops::CacheType type) {
    return type == ops::CacheType::kQ8Zero ? one_of({32, 64, 96, 128})
                                           : one_of({2, 8, 40, 64, 72, 80, 128, 256});
  };
  std::vector<AttentionCase> cases(kCases);
  for (int i = 0; i < kCases; ++i) {
    AttentionCase& each = cases[i];
    each.key_type = static_cast<ops::CacheType>(i % 3);
    each.value_type = static_cast<ops::CacheType>(i / 3 % 3);
    each.masking = static_cast<Masking>(i / 9 % 4);
    each.key_size = size_for(each.key_type);
    each.value_size = size_for(each.value_type);
    each.first_key = one_of({0, 0, 5, 64});
    each.keys = one_of({1, 7, 31, 32, 33, 48, 49, 100, 259});
    each.heads = one_of({1, 1, 2, 3});
    each.queries = i / 36 == 0   ? 1 + static_cast<int64_t>(random.below(ops::kFewQueries))
                   : i / 36 == 1 ? ops::kFewQueries + 1 + static_cast<int64_t>(random.below(50))
                                 : one_of({1, 4, 8, 80, ops::kManyQueries});
    each.spread = static_cast<float>(one_of({1, 1, 4, 40}));
    each.position = static_cast<Position>(random.below(3));
  }
  return cases;
}

}  // namespace

std::string AttentionCase::describe() const {
  constexpr std::array kMasks = {"no", "a causal", "a scattered", "a biased"};
  std::ostringstream text;
  text << queries << " queries on each of " << heads << " heads, " << keys << " "
       << format_of(key_type).name << " keys of " << key_size << ", " << format_of(value_type).name
       << " values of " << value_size << ", " << kMasks[static_cast<int>(masking)] << " mask";
  return text.str();
}

template <class T>
std::span<T> GuardedAttention::place(Buffer buffer, size_t count, size_t alignment) {
  const Bytes bytes = buffers_[buffer].place(count * sizeof(T), alignment, shape_.position);
  return {reinterpret_cast<T*>(bytes.data()), count};
}

GuardedAttention::GuardedAttention(const AttentionCase& shape, uint64_t seed)
    : shape_(shape), queries_(shape.queries) {
  Random random(seed);
  draw_masks(random);
  const int64_t everyone = shape.heads * shape.queries;
  const std::span heads = place<float>(kHeads, everyone * shape.key_size);
  for (float& element : heads) element = random.normal();
  const std::span out = place<float>(kOut, everyone * shape.value_size);
  for (int64_t q = 0; q < shape.queries; ++q) {
    queries_[q].head = &heads[q * shape.key_size];
    queries_[q].out = &out[q * shape.value_size];
  }
  call_ = {.keys = draw_rows(kKeys, shape.key_type, shape.key_size, random),
           .values = draw_rows(kValues, shape.value_type, shape.value_size, random),
           .key_begin = shape.first_key,
           .key_end = shape.first_key + shape.keys,
           .scale = shape.spread / std::sqrt(static_cast<float>(shape.key_size)),
           .queries = queries_.data(),
           .count = shape.queries,
           .heads = shape.heads,
           .query_stride = shape.queries * shape.key_size,
           .out_stride = shape.queries * shape.value_size,
           .log_totals = place<float>(kLogTotals, everyone).data()};
  call_.scratch = place<float>(kScratch, ops::scratch_floats(call_), 64).data();
  for (const Buffer input : {kKeys, kValues, kMasks, kHeads}) buffers_[input].seal();
}

// Three neighbouring queries share a mask, as the heads of a group do.
void GuardedAttention::draw_masks(Random& random) {
  const int64_t end = shape_.first_key + shape_.keys;
  const int64_t tokens = (shape_.queries + 2) / 3;
  const std::span masks = place<uint16_t>(kMasks, tokens * end);
  seen_.assign(end, false);
  for (int64_t token = 0; token < tokens; ++token) {
    const bool blind = random.below(5) == 0;
    for (int64_t key = 0; key < end; ++key) {
      // Keys 40 to 139 make whole chunks that nobody sees.
      const bool hidden = shape_.masking == Masking::kCausal ? key > end - tokens + token
                          : shape_.masking == Masking::kScattered
                              ? blind || random.below(2) == 0 || (key >= 40 && key < 140)
                              : false;
      const float bias = shape_.masking == Masking::kBiased ? 3 * random.normal() : 0;
      masks[token * end + key] = hidden ? ops::kHidden : to_half(bias).bits;
      if (!hidden && key >= shape_.first_key) seen_[key] = true;
    }
  }
  for (int64_t q = 0; shape_.masking != Masking::kNone && q < shape_.queries; ++q)
    queries_[q].mask = &masks[q / 3 * end];
}

ops::CacheRows GuardedAttention::draw_rows(Buffer buffer, ops::CacheType type, int64_t size,
                                           Random& random) {
  const Format& format = format_of(type);
  const int64_t bytes = ops::cache_row_bytes(type, size);
  const int64_t rows = std::ssize(seen_) * shape_.heads;
  const std::span data =
      place<std::byte>(buffer, rows * bytes, type == ops::CacheType::kF32 ? 4 : 2);
  std::vector<float>& decoded = decoded_[buffer];
  decoded.resize(rows * size);
  for (int64_t row = 0; row < rows; ++row) {
    const std::span values = std::span(decoded).subspan(row * size, size);
    for (float& value : values) value = random.normal();
    format.quantize(values.data(), &data[row * bytes], size);
    format.dequantize(&data[row * bytes], values.data(), size);
    if (!seen_[row / shape_.heads]) std::memset(&data[row * bytes], 0xff, bytes);
  }
  return {data.data(), type, size, shape_.heads * bytes, bytes};
}

// A score errs by a few roundings of the sum of its terms' sizes, and its weight by as large a
// share. The limit is 16 times one such rounding, times the size of the largest value.
void GuardedAttention::check_query(int64_t head, int64_t query, Parity& parity) const {
  const float* asked = queries_[query].head + head * call_.query_stride;
  std::vector<double> weights(call_.key_end, -INFINITY);
  double largest_terms = 0;
  for (int64_t key = call_.key_begin; key < call_.key_end; ++key) {
    const uint16_t* mask = queries_[query].mask;
    if (mask != nullptr && mask[key] == ops::kHidden) continue;
    const float* row = &decoded_[kKeys][(key * shape_.heads + head) * shape_.key_size];
    double score = mask != nullptr ? to_float(Half{mask[key]}) : 0;
    double terms = std::fabs(score);
    for (int64_t i = 0; i < shape_.key_size; ++i) {
      const double term = double{call_.scale} * asked[i] * row[i];
      score += term;
      terms += std::fabs(term);
    }
    weights[key] = score;
    largest_terms = std::max(largest_terms, terms);
  }
  const double highest = std::max(std::ranges::max(weights), -DBL_MAX);
  double total = 0;
  for (double& weight : weights) total += weight = std::exp(weight - highest);

  std::vector<double> expected(shape_.value_size);
  double largest_value = 0;
  for (int64_t key = call_.key_begin; key < call_.key_end; ++key) {
    const float* row = &decoded_[kValues][(key * shape_.heads + head) * shape_.value_size];
    for (int64_t i = 0; weights[key] > 0 && i < shape_.value_size; ++i) {
      expected[i] += weights[key] / total * row[i];
      largest_value = std::max<double>(largest_value, std::fabs(row[i]));
    }
  }
  const double limit = 8 * FLT_EPSILON * (1 + largest_terms);
  const auto require = [&](double found, double wanted, double size, const std::string& what) {
    ++parity.results;
    if (found == wanted) return;
    ++parity.differing;
    parity.worst_error = std::max(parity.worst_error, std::fabs(found - wanted) / size);
    if (std::fabs(found - wanted) <= limit * size) return;
    std::ostringstream text;
    text.precision(7);
    text << what << " of query " << query << " on head " << head << " is " << found << ", not "
         << wanted;
    throw ProofFailure(Failure::kWrongValue, text.str());
  };
  const float* out = queries_[query].out + head * call_.out_stride;
  for (int64_t i = 0; i < shape_.value_size; ++i)
    require(out[i], static_cast<float>(expected[i]), largest_value, "an element");
  require(call_.log_totals[head * shape_.queries + query],
          static_cast<float>(highest * std::numbers::log2e + std::log2(total)), 2, "the log total");
}

void GuardedAttention::check(Parity& parity) const {
  if (!std::ranges::all_of(buffers_, &GuardedBuffer::margins_intact))
    throw ProofFailure(Failure::kStrayWrite, "it writes outside its buffers");
  for (int64_t i = 0; i < shape_.heads * shape_.queries; ++i)
    check_query(i / shape_.queries, i % shape_.queries, parity);
  ++parity.cases;
}

void check_attention(ops::Attend attend, uint64_t seed, Parity& parity, const Announce& announce,
                     size_t step) {
  Random random(derive_seed(seed, "attention"));
  const std::vector<AttentionCase> cases = attention_cases(random);
  for (size_t i = 0; i < cases.size(); i += step) {
    const AttentionCase& shape = cases[i];
    run_step(announce, shape.describe(), [&] {
      const GuardedAttention operands(shape, random.next());
      call_kernel("attend", [&] { attend(operands.call()); });
      operands.check(parity);
    });
  }
}

}  // namespace tb
