// Which experts each token goes to.
#pragma once

#include <cstdint>
#include <vector>

namespace tb {

struct Routing {
  int64_t experts = 1;
  int64_t used = 1;
  std::vector<int32_t> ids;    // `used` different experts for each token in turn
  std::vector<float> weights;  // one for each id

  [[nodiscard]] int64_t tokens() const { return static_cast<int64_t>(ids.size()) / used; }
  [[nodiscard]] std::vector<int64_t> tokens_per_expert() const;
};

// Both need 1 <= used <= experts. A dense layer is uniform_routing(1, 1, tokens, seed).
Routing uniform_routing(int64_t experts, int64_t used, int64_t tokens, uint64_t seed);

// The expert of rank r is drawn in proportion to 1 / r^exponent. The seed also shuffles the ranks.
Routing zipf_routing(int64_t experts, int64_t used, int64_t tokens, double exponent, uint64_t seed);

// Keeps each token's `routing.used` highest scores, weighted by the softmax over those.
void route_by_scores(const float* scores, int64_t tokens, Routing& routing);

}  // namespace tb
