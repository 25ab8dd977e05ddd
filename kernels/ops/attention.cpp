// Tiers: plain simd
//
// Attention with a running softmax, a chunk of keys at a time. Scores are in base two.
#include "ops/attention/few_queries.h"
#include "ops/attention/many_queries.h"

void tb::ops::attend(const AttentionCall& call) {
  if (FewQueries::takes(call)) {
    FewQueries(call).run();
    return;
  }
  for (int64_t head = 0; head < call.heads; ++head) ManyQueries(call, head).run();
}
