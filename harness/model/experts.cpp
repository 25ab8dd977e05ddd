#include "model/experts.h"

#include <algorithm>
#include <numeric>

#include "model/shared_code.h"

namespace tb {

void ExpertBlock::run(const ExpertWeights& weights, const Routing& routing, const float* input,
                      float* out, Grouping grouping) {
  const int64_t hidden = weights.gate.k;
  const int64_t used = routing.used;
  const int64_t step = grouping == Grouping::kByExpert ? routing.tokens() : 1;
  for (int64_t t = 0; t < routing.tokens(); t += step) {
    group(std::span(routing.ids).subspan(t * used, step * used), routing.experts, used);
    const float* results = apply_experts(weights, input + t * hidden, step);
    scatter(results, &routing.weights[t * used], used, hidden, out + t * hidden);
  }
}

// A counting sort of the choices by expert.
void ExpertBlock::group(std::span<const int32_t> ids, int64_t experts, int64_t used) {
  const Timed timed(multiplier_.profile(), Operation::kRouter);
  first_slot_.assign(experts + 1, 0);
  active_.clear();
  for (const int32_t id : ids) {
    if (first_slot_[id + 1]++ == 0) active_.push_back(id);
  }
  std::ranges::sort(active_, {}, [&](int32_t id) { return std::pair(-first_slot_[id + 1], id); });
  std::partial_sum(first_slot_.begin(), first_slot_.end(), first_slot_.begin());

  next_slot_ = first_slot_;
  token_of_slot_.resize(ids.size());
  slot_of_choice_.resize(ids.size());
  for (int64_t choice = 0; choice < std::ssize(ids); ++choice) {
    const int32_t slot = next_slot_[ids[choice]]++;
    token_of_slot_[slot] = static_cast<int32_t>(choice / used);
    slot_of_choice_[choice] = slot;
  }
  slots_.resize(ids.size());
  std::iota(slots_.begin(), slots_.end(), 0);
}

// `list` and `out` have an entry for every slot.
void ExpertBlock::add_product(const Matrix& matrix, int32_t expert, const int32_t* list,
                              float* out) {
  const int64_t first = first_slot_[expert];
  products_.push_back(
      {&matrix, out + first * matrix.rows, expert, {list + first, list + first_slot_[expert + 1]}});
}

// Returns each slot's result.
const float* ExpertBlock::apply_experts(const ExpertWeights& weights, const float* input,
                                        int64_t tokens) {
  const int64_t slots = std::ssize(slots_);
  const int64_t width = weights.down.k;
  const int64_t stride = weights.gate.rows;
  const bool merged = weights.up.format == nullptr;
  auto* gate = gate_.reserve<float>(slots * stride);
  auto* activated = up_.reserve<float>(slots * width);
  float* up = merged ? gate + width : activated;
  auto* down = down_.reserve<float>(slots * weights.down.rows);

  // An expert's gate and up share their prepared tokens only as neighbours. If their code differs,
  // alternating would instead cost a dispatch for each.
  const bool together = same_code(weights.gate, weights.up);
  products_.clear();
  for (const int32_t expert : active_) {
    add_product(weights.gate, expert, token_of_slot_.data(), gate);
    if (together) add_product(weights.up, expert, token_of_slot_.data(), up);
  }
  if (!together && !merged) {
    for (const int32_t expert : active_) add_product(weights.up, expert, token_of_slot_.data(), up);
  }
  multiplier_.multiply(input, tokens, products_, Role::kFeedForward);
  {
    const Timed timed(multiplier_.profile(), Operation::kActivation);
    share_out(multiplier_.pool(), slots, width, [&](int64_t slot) {
      model_ops().silu_product(gate + slot * stride, up + slot * stride, width,
                               activated + slot * width);
    });
  }
  products_.clear();
  for (const int32_t expert : active_) add_product(weights.down, expert, slots_.data(), down);
  multiplier_.multiply(activated, slots, products_, Role::kFeedForward);
  return down;
}

// Each token collects its own results, in a fixed order, so threads cannot change the sum.
void ExpertBlock::scatter(const float* results, const float* shares, int64_t used, int64_t hidden,
                          float* out) {
  const Timed timed(multiplier_.profile(), Operation::kScatter);
  share_out(multiplier_.pool(), std::ssize(slots_) / used, used * hidden, [&](int64_t t) {
    for (int64_t choice = t * used; choice < (t + 1) * used; ++choice) {
      model_ops().add_scaled(results + slot_of_choice_[choice] * hidden, shares[choice], hidden,
                             out + t * hidden);
    }
  });
}

}  // namespace tb
