// How far one arm's logits are from another's. Logits are rows of `vocabulary` values.
#pragma once

#include <cstdint>
#include <span>

#include "records/quality.h"
#include "support/random.h"

namespace tb {

bool all_finite(std::span<const float> logits);

// Both have the same number of rows, at least one, and are finite.
Divergence divergence(std::span<const float> reference, std::span<const float> candidate,
                      int64_t vocabulary);

// Row i holds the logits after tokens[i], and is scored on tokens[i + 1]. Needs two tokens.
Perplexity perplexity(std::span<const float> logits, std::span<const int32_t> tokens,
                      int64_t vocabulary);

// Of two texts together, for the same arms. The greedy output is the first's.
Quality pooled(Quality first, const Quality& second);

int32_t top_token(std::span<const float> row);

// Draws from the row's softmax.
int32_t sample_token(std::span<const float> row, Random& random);

}  // namespace tb
