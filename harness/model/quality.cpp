#include "model/quality.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tb {
namespace {

// A logit minus this is a log-probability.
double log_partition(std::span<const float> row) {
  const double highest = *std::ranges::max_element(row);
  double sum = 0;
  for (const float logit : row) sum += std::exp(logit - highest);
  return highest + std::log(sum);
}

double kl_divergence(std::span<const float> reference, std::span<const float> candidate) {
  const double reference_shift = log_partition(reference);
  const double candidate_shift = log_partition(candidate);
  double sum = 0;
  for (size_t i = 0; i < reference.size(); ++i) {
    const double log_p = reference[i] - reference_shift;
    sum += std::exp(log_p) * (log_p - (candidate[i] - candidate_shift));
  }
  return std::max(sum, 0.0);  // rounding can leave it just below
}

// `share` is that of the second's tokens.
void pool(Divergence& first, const Divergence& second, double share) {
  first = {std::lerp(first.mean_kl, second.mean_kl, share),
           std::max(first.worst_kl, second.worst_kl),
           std::lerp(first.top_agreement, second.top_agreement, share),
           std::max(first.largest_difference, second.largest_difference)};
}

void pool(Perplexity& first, const Perplexity& second, double share) {
  const double value = std::exp(std::lerp(std::log(first.value), std::log(second.value), share));
  first = {value, value * std::hypot((1 - share) * first.error / first.value,
                                     share * second.error / second.value)};
}

}  // namespace

bool all_finite(std::span<const float> logits) {
  return std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); });
}

Divergence divergence(std::span<const float> reference, std::span<const float> candidate,
                      int64_t vocabulary) {
  Divergence result;
  const int64_t rows = std::ssize(reference) / vocabulary;
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<const float> p = reference.subspan(row * vocabulary, vocabulary);
    const std::span<const float> q = candidate.subspan(row * vocabulary, vocabulary);
    const double kl = kl_divergence(p, q);
    result.mean_kl += kl;
    result.worst_kl = std::max(result.worst_kl, kl);
    result.top_agreement += top_token(p) == top_token(q) ? 1 : 0;
  }
  result.mean_kl /= static_cast<double>(rows);
  result.top_agreement /= static_cast<double>(rows);
  for (size_t i = 0; i < reference.size(); ++i) {
    result.largest_difference =
        std::max<double>(result.largest_difference, std::abs(reference[i] - candidate[i]));
  }
  return result;
}

Perplexity perplexity(std::span<const float> logits, std::span<const int32_t> tokens,
                      int64_t vocabulary) {
  const int64_t rows = std::min(std::ssize(logits) / vocabulary, std::ssize(tokens) - 1);
  std::vector<double> losses(rows);
  const auto count = static_cast<double>(rows);
  double mean = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const std::span<const float> row = logits.subspan(i * vocabulary, vocabulary);
    losses[i] = log_partition(row) - row[tokens[i + 1]];
    mean += losses[i] / count;
  }
  double squares = 0;
  for (const double loss : losses) squares += (loss - mean) * (loss - mean);
  // The mean loss's standard error, carried through the exponential to first order.
  const double error = rows > 1 ? std::sqrt(squares / (count - 1) / count) : 0;
  return {std::exp(mean), std::exp(mean) * error};
}

Quality pooled(Quality first, const Quality& second) {
  first.tokens += second.tokens;
  const double share = static_cast<double>(second.tokens) / static_cast<double>(first.tokens);
  pool(first.reference_perplexity, second.reference_perplexity, share);
  first.floor_kl = std::lerp(first.floor_kl, second.floor_kl, share);
  for (size_t i = 0; i < first.arms.size(); ++i) {
    std::optional<ArmQuality>& arm = first.arms[i];
    if (arm && !second.arms[i]->finite) arm = second.arms[i];
    if (!arm || !arm->finite) continue;
    pool(arm->from_reference, second.arms[i]->from_reference, share);
    pool(arm->perplexity, second.arms[i]->perplexity, share);
  }
  for (PairQuality& pair : first.pairs) {
    for (const PairQuality& other : second.pairs) {
      if (pair.baseline == other.baseline && pair.candidate == other.candidate)
        pool(pair.from_baseline, other.from_baseline, share);
    }
  }
  return first;
}

int32_t top_token(std::span<const float> row) {
  return static_cast<int32_t>(std::ranges::max_element(row) - row.begin());
}

int32_t sample_token(std::span<const float> row, Random& random) {
  const double shift = log_partition(row);
  double left = random.uniform();
  for (size_t token = 0; token < row.size(); ++token) {
    left -= std::exp(row[token] - shift);
    if (left < 0) return static_cast<int32_t>(token);
  }
  return top_token(row);
}

}  // namespace tb
