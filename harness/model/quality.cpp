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
