// The attention kernel's parity finds planted faults.
#include "proof/parity_attention.h"

#include <gmock/gmock.h>

#include "model/shared_code.h"

namespace tb {
namespace {

Failure attention_failure(ops::Attend attend) {
  try {
    Parity parity;
    check_attention(attend, 1, parity);
    return Failure::kNone;
  } catch (const ProofFailure& failure) {
    return failure.kind;
  }
}

TEST(AttentionParity, FindsALostKey) {
  EXPECT_EQ(attention_failure([](const ops::AttentionCall& call) {
              ops::AttentionCall shorter = call;
              if (call.key_end - call.key_begin == 259) --shorter.key_end;
              model_ops().attend(shorter);
            }),
            Failure::kWrongValue);
}

TEST(AttentionParity, FindsAScaleThatIsOffByAThousandth) {
  EXPECT_EQ(attention_failure([](const ops::AttentionCall& call) {
              ops::AttentionCall scaled = call;
              scaled.scale *= 1.001F;
              model_ops().attend(scaled);
            }),
            Failure::kWrongValue);
}

TEST(AttentionParity, FindsOneQueryWithAnothersMask) {
  EXPECT_EQ(attention_failure([](const ops::AttentionCall& call) {
              std::vector<ops::Query> queries(call.queries, call.queries + call.count);
              queries.back().mask = queries.front().mask;
              ops::AttentionCall confused = call;
              confused.queries = queries.data();
              model_ops().attend(confused);
            }),
            Failure::kWrongValue);
}

TEST(AttentionParity, FindsAWrongLogTotal) {
  EXPECT_EQ(attention_failure([](const ops::AttentionCall& call) {
              model_ops().attend(call);
              call.log_totals[call.heads * call.count - 1] += 0.001F;
            }),
            Failure::kWrongValue);
}

}  // namespace
}  // namespace tb
