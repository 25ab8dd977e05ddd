#include "model/engine.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "model/model_fixtures.h"
#include "model/quality.h"
#include "model/synthetic.h"
#include "variants/registry.h"

namespace tb::test {
namespace {

std::vector<float> all_logits(Engine& engine, std::span<const int32_t> tokens, size_t batch) {
  engine.set_position(0);
  std::vector<float> all;
  for (size_t first = 0; first < tokens.size(); first += batch) {
    const std::span<const float> rows = engine.evaluate(
        tokens.subspan(first, std::min(batch, tokens.size() - first)), Logits::kAll);
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return all;
}

TEST(GoldenModels, GiveLlamaCppsLogits) {
  TB_REQUIRE_SHARED();
  const TempDir dir;
  ThreadPool pool(some_cpus());
  Arena arena;
  for (const char* architecture : {"llama", "qwen3", "qwen3moe"}) {
    const std::vector<GoldenModel> cases = golden_models(architecture);
    ASSERT_FALSE(cases.empty());
    for (const GoldenModel& golden : cases) {
      Model model = describe_file(dir.write("m.gguf", golden.file));
      load_weights(model, arena, 0);
      WeightStore store(arena);
      Engine engine(model, pool, store,
                    {.choose = best_variant_if_any,
                     .context = std::ssize(golden.tokens),
                     .kv_types = kF32Cache});
      for (const size_t batch : {1, 3, 512}) {
        EXPECT_LT(largest_gap(all_logits(engine, golden.tokens, batch), golden.logits), 1e-4)
            << architecture << " " << golden.name << " in batches of " << batch;
      }
    }
  }
}

TEST(Q8ZeroCache, IsCoarserThanF16AndStillClose) {
  ThreadPool pool(some_cpus());
  Arena arena;
  WeightStore store(arena);
  Model model = describe_config("small", small_config("qwen3"), {find_format("f32")});
  load_weights(model, arena, 7);
  const std::vector<int32_t> tokens = random_tokens(40, model.config.vocabulary, 1);
  const auto logits = [&](ops::CacheType type, size_t batch) {
    Engine engine(model, pool, store, {.context = 40, .kv_types = {type, type}});
    return all_logits(engine, tokens, batch);
  };
  const std::vector<float> exact = logits(ops::CacheType::kF32, 40);
  const double of_halves = largest_gap(exact, logits(ops::CacheType::kF16, 40));
  for (const size_t batch : {1, 40}) {
    const double of_bytes = largest_gap(exact, logits(ops::CacheType::kQ8Zero, batch));
    EXPECT_GT(of_bytes, of_halves);
    EXPECT_LT(of_bytes, 100 * of_halves);  // it has four bits fewer, and a scale for 32
  }
}

class SyntheticModel : public testing::TestWithParam<const char*> {
 protected:
  void load(std::string_view format, const ModelConfig& config) {
    model_ = describe_config("small", config, {find_format(format)});
    load_weights(model_, arena_, 7);
  }

  void load(std::string_view format) { load(format, small_config(GetParam())); }

  [[nodiscard]] std::vector<int32_t> some_tokens(size_t count) const {
    Random random(count);
    std::vector<int32_t> tokens(count);
    for (int32_t& token : tokens)
      token = static_cast<int32_t>(random.below(model_.config.vocabulary));
    return tokens;
  }

  std::vector<float> logits_with(const EngineOptions& options, size_t tokens, size_t batch,
                                 size_t threads = 1) {
    ThreadPool pool(some_cpus(threads));
    Engine engine(model_, pool, store_, options);
    return all_logits(engine, some_tokens(tokens), batch);
  }

  Arena arena_;
  WeightStore store_{arena_};
  Model model_;
};

TEST_P(SyntheticModel, GivesTheSameLogitsInAnyBatches) {
  load("f32");
  const size_t tokens = kBatchTokens + 21;
  const std::vector<float> decoded = logits_with({.context = tokens}, tokens, 1);
  EXPECT_LT(largest_gap(logits_with({.context = tokens}, tokens, tokens, 3), decoded), 1e-4);
  EXPECT_LT(largest_gap(logits_with({.context = tokens}, tokens, 37), decoded), 1e-4);

  ThreadPool pool(some_cpus(1));
  Engine engine(model_, pool, store_, {.context = tokens, .grouping = Grouping::kTokenByToken});
  EXPECT_LT(largest_gap(engine.evaluate(some_tokens(tokens)), std::span(decoded).last(101)), 1e-4);
}

TEST_P(SyntheticModel, DoesNotDependOnThreadsOrCopies) {
  load("q8_0");
  for (const size_t batch : {1, 40}) {
    EXPECT_EQ(logits_with({.choose = best_variant_if_any}, 40, batch, 1),
              logits_with({.choose = best_variant_if_any, .copy = 1}, 40, batch, 3));
  }
}

TEST_P(SyntheticModel, StaysNearFloatActivationsInEveryFormat) {
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    load(format.name);
    const Divergence gap =
        divergence(logits_with({}, 24, 24), logits_with({.choose = best_variant_if_any}, 24, 20),
                   model_.config.vocabulary);
    EXPECT_GT(gap.mean_kl, 0) << format.name;
    // Rounding now and then tips a router's choice, which changes that token's logits outright.
    // A hybrid norms its recurrence's small outputs, which magnifies rounding in any engine.
    const double dense_bound = model_.config.hybrid() ? 5e-3 : 1e-3;
    EXPECT_LT(gap.mean_kl, model_.config.routed() ? 0.1 : dense_bound) << format.name;
  }
}

TEST_P(SyntheticModel, StaysHealthyWhenDeep) {
  ModelConfig config = small_config(GetParam());
  config.layers = 64;
  load("q8_0", config);
  ThreadPool pool(some_cpus(1));
  Engine engine(model_, pool, store_, {.choose = best_variant_if_any, .context = 64});
  double squares = 0;
  for (const float logit : engine.evaluate(some_tokens(64))) squares += logit * logit;
  EXPECT_NEAR(std::sqrt(squares / 101), 1, 0.3);
  // Tokens that had collapsed into one would leave most experts idle.
  ASSERT_EQ(engine.routing().size(), config.routed() ? 64 : 0);
  for (const Routing& routing : engine.routing()) {
    EXPECT_THAT(routing.tokens_per_expert(), testing::Each(testing::Lt(40)));
  }
}

TEST_P(SyntheticModel, AttendsToASyntheticContext) {
  load("q8_0");
  ThreadPool pool(some_cpus(1));
  Engine engine(model_, pool, store_, {.choose = best_variant_if_any, .context = 301});
  const auto after_fill = [&](uint64_t seed) {
    engine.fill_context(300, seed);
    const std::span<const float> logits = engine.evaluate(some_tokens(1));
    return std::vector<float>(logits.begin(), logits.end());
  };
  EXPECT_TRUE(all_finite(after_fill(1)));
  EXPECT_EQ(after_fill(1), after_fill(1));
  EXPECT_NE(after_fill(1), after_fill(2));
  EXPECT_EQ(engine.position(), 301);
  expect_refusal([&] { engine.evaluate(some_tokens(1)); }, "outside the context of 301");
  engine.set_position(0);
  expect_refusal([&] { engine.evaluate(std::vector{101}); }, "token 101 is outside the vocabulary");
}

TEST_P(SyntheticModel, ProfilesEachFormatAndRole) {
  load("q8_0");
  ThreadPool pool(some_cpus(1));
  Engine engine(model_, pool, store_, {.choose = best_variant_if_any});
  EXPECT_TRUE(engine.evaluate(some_tokens(8), Logits::kNone).empty());
  const size_t routers = model_.config.routed() ? 1 : 0;
  EXPECT_EQ(engine.profile().products.size(), 2 + routers);
  engine.evaluate(some_tokens(1));
  EXPECT_EQ(engine.profile().products.back().role, Role::kHead);
  for (const ProductTime& time : engine.profile().products) {
    EXPECT_EQ(time.plain_code, time.format->name == "f32");
    EXPECT_EQ(time.plain_code, time.quantize == 0);
  }
  EXPECT_EQ(engine.profile()[Operation::kRecurrence] > 0, model_.config.hybrid());
  engine.profile().clear();
  EXPECT_THAT(engine.profile().operations, testing::Each(0));
  EXPECT_TRUE(engine.profile().products.empty());
}

TEST_P(SyntheticModel, FaultsNoPagesInOnceWarm) {
  load("q1_0");
  ThreadPool pool(some_cpus(1));
  Engine engine(model_, pool, store_, {.choose = best_variant_if_any});
  const std::vector<int32_t> tokens = some_tokens(64);
  const auto faults_of_a_round = [&] {
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_THREAD, &before);
    engine.set_position(0);
    engine.evaluate(tokens);
    engine.evaluate(std::span(tokens).first(1));
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt - before.ru_minflt;
  };
  EXPECT_GT(faults_of_a_round(), 0);
  // The system may move a page at any time, so the best of a few counts.
  EXPECT_EQ(std::min({faults_of_a_round(), faults_of_a_round(), faults_of_a_round()}), 0);
}

INSTANTIATE_TEST_SUITE_P(Architectures, SyntheticModel,
                         testing::Values("llama", "qwen3", "qwen3moe", "qwen35", "qwen35moe"),
                         [](const auto& instance) { return std::string(instance.param); });

}  // namespace
}  // namespace tb::test
