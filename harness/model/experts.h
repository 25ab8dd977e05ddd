// The expert block: group tokens by expert, gate, up, activation, down, weighted scatter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "machine/memory.h"
#include "model/matrix.h"
#include "model/multiply.h"
#include "model/routing.h"

namespace tb {

// A dense feed-forward layer is the case of one expert.
struct ExpertWeights {
  Matrix gate;  // [hidden, width, experts]
  Matrix up;    // the same; or empty, if `gate` has its rows too, after its own
  Matrix down;  // [width, hidden, experts]
};

enum class Grouping : uint8_t { kByExpert, kTokenByToken };

// Its time goes to the multiplier's profile.
class ExpertBlock {
 public:
  explicit ExpertBlock(Multiplier& multiplier) : multiplier_(multiplier) {}

  // Adds the experts' weighted results to `out`. It and `input` are routing.tokens() hidden rows.
  void run(const ExpertWeights& weights, const Routing& routing, const float* input, float* out,
           Grouping grouping = Grouping::kByExpert);

 private:
  void group(std::span<const int32_t> ids, int64_t experts, int64_t used);
  void add_product(const Matrix& matrix, int32_t expert, const int32_t* list, float* out);
  const float* apply_experts(const ExpertWeights& weights, const float* input, int64_t tokens);
  void scatter(const float* results, const float* shares, int64_t used, int64_t hidden, float* out);

  Multiplier& multiplier_;
  // A slot is one token's visit to one expert. Each expert's slots are consecutive.
  std::vector<int32_t> first_slot_;  // by expert, and one more for the end
  std::vector<int32_t> next_slot_;
  std::vector<int32_t> active_;  // the experts that have tokens, the busiest first
  std::vector<int32_t> token_of_slot_;
  std::vector<int32_t> slot_of_choice_;  // in the order of Routing::ids
  std::vector<int32_t> slots_;           // 0, 1, 2, ...
  std::vector<Product> products_;
  Buffer gate_;
  Buffer up_;
  Buffer down_;
};

}  // namespace tb
