#include "model/routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "support/random.h"

namespace tb {
namespace {

// Insertion into a short list, highest first. It yields valid ids even from scores that are NaN.
void keep_highest(std::span<const float> scores, std::span<int32_t> ids) {
  for (size_t expert = 0; expert < scores.size(); ++expert) {
    size_t place = std::min(expert, ids.size());
    for (; place > 0 && scores[expert] > scores[ids[place - 1]]; --place) {
      if (place < ids.size()) ids[place] = ids[place - 1];
    }
    if (place < ids.size()) ids[place] = static_cast<int32_t>(expert);
  }
}

}  // namespace

std::vector<int64_t> Routing::tokens_per_expert() const {
  std::vector<int64_t> counts(experts);
  for (const int32_t id : ids) ++counts[id];
  return counts;
}

Routing uniform_routing(int64_t experts, int64_t used, int64_t tokens, uint64_t seed) {
  return zipf_routing(experts, used, tokens, 0, seed);
}

// The highest sums of a log-probability and Gumbel noise are a draw without replacement.
Routing zipf_routing(int64_t experts, int64_t used, int64_t tokens, double exponent,
                     uint64_t seed) {
  Random random(seed);
  std::vector<double> ranks(experts);
  std::iota(ranks.begin(), ranks.end(), 1.0);
  random.shuffle(ranks);
  std::vector<float> scores(tokens * experts);
  for (size_t i = 0; i < scores.size(); ++i) {
    const double noise = -std::log(0x1p-60 - std::log(1 - random.uniform()));
    scores[i] = static_cast<float>(noise - exponent * std::log(ranks[i % ranks.size()]));
  }
  Routing routing = {.experts = experts, .used = used};
  route_by_scores(scores.data(), tokens, routing);
  return routing;
}

void route_by_scores(const float* scores, int64_t tokens, Routing& routing) {
  routing.ids.resize(tokens * routing.used);
  routing.weights.resize(routing.ids.size());
  for (int64_t t = 0; t < tokens; ++t) {
    const std::span<const float> row(scores + t * routing.experts, routing.experts);
    const std::span ids = std::span(routing.ids).subspan(t * routing.used, routing.used);
    const std::span weights = std::span(routing.weights).subspan(t * routing.used, routing.used);
    keep_highest(row, ids);
    float sum = 0;
    for (size_t i = 0; i < ids.size(); ++i) {
      weights[i] = std::exp(row[ids[i]] - row[ids[0]]);
      sum += weights[i];
    }
    for (float& weight : weights) weight /= sum;
  }
}

}  // namespace tb
