#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "arms/arms.h"
#include "arms/ggml/ggml_kind.h"
#include "arms/ggml/ggml_model.h"
#include "arms/llama_cpp.h"
#include "helpers/fixtures.h"
#include "machine/affinity.h"
#include "model/quality.h"
#include "model/synthetic.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb {
namespace {

std::vector<int> two_cpus() {
  std::vector<int> cpus = original_affinity();
  cpus.resize(std::min<size_t>(cpus.size(), 2));
  return cpus;
}

ModelConfig small_shape(const std::string& architecture) {
  ModelConfig config{.architecture = architecture_named(architecture, "test"),
                     .layers = 2,
                     .hidden = 256,
                     .feed_forward = 512,
                     .heads = 4,
                     .kv_heads = 2,
                     .head_size = 64,
                     .vocabulary = 320,
                     .epsilon = 1e-6};
  config.rope.dimensions = config.hybrid() ? 16 : 64;
  if (architecture == "qwen3")
    std::tie(config.rope.yarn_factor, config.rope.yarn_context) = std::pair(4, 64);
  if (config.routed()) config.experts = config.experts_used = 2;  // no near tie can flip a choice
  if (!config.hybrid()) return config;
  config.period = 2;
  config.recurrent = {.key_heads = 2, .value_heads = 4, .head_size = 64, .convolution = 4};
  config.shared_feed_forward = config.routed() ? 256 : 0;
  return config;
}

class GgmlArmTest : public test::WithLlamaCpp {
 protected:
  Model loaded(const std::string& architecture) {
    Model model = describe_config("small", small_shape(architecture), {find_format("q8_0")});
    load_weights(model, arena_, 1);
    return model;
  }

  // The nanoseconds that the arm's threads, but for this one, run while this one sleeps.
  static int64_t time_used_meanwhile(const Arm& arm) {
    const auto used = [&] {
      int64_t sum = 0;
      for (const int thread : arm.thread_ids()) {
        if (thread != gettid())
          sum += std::stoll(read_file(fmt::format("/proc/{0}/task/{0}/schedstat", thread)));
      }
      return sum;
    };
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const int64_t before = used();
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    return used() - before;
  }

  // Going to sleep takes microseconds; spinning would take milliseconds.
  static constexpr int64_t kIdleNanoseconds = 200'000;

  Arena arena_;
  CellResources resources_{{.cpus = two_cpus()}, arena_};
};

TEST_F(GgmlArmTest, ProvesEachKindOfFormat) {
  for (const char* format : {"q4_0", "q4_k", "tq2_0"}) {
    const ArmChoice arm = build_for(format);
    for (const Proof& proof : prove_arms({&arm, 1}, 1, {})) {
      EXPECT_EQ(proof.status, ProofStatus::kPass) << proof.id << ": " << proof.reason;
      EXPECT_EQ(proof.reason, "") << proof.id;
      EXPECT_GT(proof.parity.results, 10000);
      EXPECT_TRUE(!proof.trace.traced || proof.trace.tile.instructions_per_32_weights > 0.5);
    }
  }
}

TEST_F(GgmlArmTest, ItsEngineReadsEveryShapeAsOursDoes) {
  const std::vector<int32_t> tokens = {3, 141, 59, 26, 5, 35, 89, 79};
  for (const char* architecture : {"llama", "qwen3", "qwen3moe", "qwen35", "qwen35moe"}) {
    const Model model = loaded(architecture);
    Engine ours(model, resources_.pool, resources_.store, {.context = 8});
    const std::span<const float> expected = ours.evaluate(tokens, Logits::kAll);
    const auto arm = make_arm(build_for("q8_0"), resources_);
    const auto job = arm->load_model(model, 8);
    job->evaluate(std::span(tokens).last(3), Logits::kLast);
    job->set_position(0);
    EXPECT_LT(divergence(expected, job->evaluate(tokens, Logits::kAll), 320).mean_kl, 2e-3)
        << architecture;
  }
}

TEST_F(GgmlArmTest, AnotherEngineGoesOnFromASavedState) {
  const Model model = loaded("llama");
  const test::TempDir folder;
  const std::filesystem::path file = folder.path() / "states" / "a state";
  const auto start = [&] {
    return start_engine(*build_of(build_for("q8_0")), model, {.context = 64, .cpus = two_cpus()},
                        0);
  };
  const std::vector<int32_t> token = {7};
  const auto first = start();
  first->evaluate(0, random_tokens(40, 320, 1), 0);
  first->save_state(file);
  const std::span<const float> expected = first->evaluate(40, token, 1);
  first->stop();

  const auto second = start();
  EXPECT_FALSE(second->load_state(folder.write("damaged", "not a state"), 40));
  ASSERT_TRUE(second->load_state(file, 40));
  EXPECT_TRUE(std::ranges::equal(second->evaluate(40, token, 1), expected));
}

TEST_F(GgmlArmTest, AParkedEngineUsesNoCpuTime) {
  const Model model = loaded("llama");
  const auto arm = make_arm(build_for("q8_0"), resources_);
  const auto job = arm->load_model(model, 8);
  const std::vector<int32_t> token = {1};
  for (int round = 0; round < 3; ++round) {
    job->evaluate(token, Logits::kLast);
    arm->park();
    EXPECT_LT(time_used_meanwhile(*arm), kIdleNanoseconds);
  }
}

TEST_F(GgmlArmTest, ParkedThreadsUseNoCpuTimeAndWorkAgain) {
  const Model model = loaded("llama");
  const ExpertTensors layer{*model.find("blk.0.ffn_gate.weight"),
                            *model.find("blk.0.ffn_up.weight"),
                            *model.find("blk.0.ffn_down.weight")};
  const auto arm = make_arm(build_for("q8_0"), resources_);
  const auto job = arm->load_experts({&layer, 1});
  EXPECT_EQ(std::ssize(arm->thread_ids()), resources_.pool.size());
  std::vector<float> input(256);
  fill_gaussian(input, 1);
  std::vector<std::vector<float>> outs(3, std::vector<float>(256));
  for (std::vector<float>& out : outs) {
    job->run(0, uniform_routing(1, 1, 1, 1), input.data(), out.data());
    arm->park();
    EXPECT_LT(time_used_meanwhile(*arm), kIdleNanoseconds);
  }
  EXPECT_NE(outs[0][0], 0);
  EXPECT_EQ(outs[0], outs[2]);
}

}  // namespace
}  // namespace tb
