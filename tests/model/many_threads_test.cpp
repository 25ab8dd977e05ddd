// Whether the threads of large machines all get work, and still compute the same.
#include <gtest/gtest.h>

#include <mutex>
#include <set>
#include <thread>

#include "machine/affinity.h"
#include "model/model.h"
#include "model/multiply.h"
#include "model/routing.h"
#include "model/synthetic.h"
#include "model/tensor_specs.h"
#include "model/weight_store.h"
#include "variants/registry.h"

namespace tb::test {
namespace {

// A Core i9-13900K's P-cores, a Xeon 8480, a Graviton 3, and one and two EPYC 9654.
constexpr std::array kThreadCounts = {8, 56, 64, 96, 192};

struct Tiling {
  int64_t rows;
  int64_t tokens;
};

// Those of `dot`, of the panel kernels at 256 and 512 bits, and of `lut`.
constexpr std::array<Tiling, 4> kTilings = {{{1, 1}, {16, 6}, {32, 6}, {64, 4}}};

// Each thread's first task is the one of its own number.
int64_t threads_with_work(const std::vector<Schedule::Job>& jobs, int threads, int64_t tile) {
  const int64_t length = Schedule::longest_list(jobs, threads, tile);
  std::vector<Schedule::Job> parts;
  for (const Schedule::Job& job : jobs) {
    for (int64_t first = 0; first < job.tokens; first += length)
      parts.push_back({job.rows, std::min(length, job.tokens - first), job.granule});
  }
  Schedule schedule;
  schedule.plan(parts, threads);
  return std::min<int64_t>(schedule.tasks(), threads);
}

// Each matrix is taken alone, though the engine gives some to the threads together.
template <class Check>
void for_each_product(int64_t tokens, const Check& check) {
  for (const std::string& shape : shape_names()) {
    const ModelConfig config = shape_config(shape);
    for (const TensorSpec& spec : tensor_specs(config)) {
      if (!spec.multiplied || spec.layer >= config.period) continue;
      std::vector<int64_t> lists = {spec.role == Role::kHead ? 1 : tokens};
      if (spec.tensor.count > 1) {
        lists =
            zipf_routing(config.experts, config.experts_used, tokens, 1.2, 1).tokens_per_expert();
        std::erase(lists, 0);
        std::ranges::sort(lists, std::greater());
      }
      for (const Tiling& tiling : kTilings) {
        std::vector<Schedule::Job> jobs;
        jobs.reserve(lists.size());
        for (const int64_t count : lists) jobs.push_back({spec.tensor.rows, count, tiling.rows});
        for (const int threads : kThreadCounts) {
          SCOPED_TRACE(shape + " " + spec.tensor.name + " in granules of " +
                       std::to_string(tiling.rows) + " on " + std::to_string(threads));
          check(jobs, threads, threads_with_work(jobs, threads, tiling.tokens));
        }
      }
    }
  }
}

TEST(ManyThreads, NineInTenHaveWorkInEveryProductOfAPrompt) {
  for_each_product(256, [](const auto& jobs, int threads, int64_t working) {
    // The head sees only the last token.
    const int64_t most = jobs[0].tokens > 1 ? threads : jobs[0].rows / jobs[0].granule;
    EXPECT_GE(10 * working, 9 * std::min<int64_t>(threads, most));
  });
}

TEST(ManyThreads, NineInTenHaveWorkInDecodeWhereTheRowsAllow) {
  for_each_product(1, [](const auto& jobs, int threads, int64_t working) {
    const int64_t granules = std::ssize(jobs) * (jobs[0].rows / jobs[0].granule);
    EXPECT_GE(10 * working, 9 * std::min<int64_t>(threads, granules));
  });
}

TEST(ManyThreads, ListsStayWholeWhileTheRowsSuffice) {
  EXPECT_EQ(Schedule::longest_list(std::vector<Schedule::Job>{{2048, 256, 64}}, 2, 4), 256);
  EXPECT_EQ(Schedule::longest_list(std::vector<Schedule::Job>{{2048, 256, 64}}, 96, 4), 32);
}

std::mutex callers_mutex;
std::set<std::thread::id> callers;
void (*real_multiply)(const tb_product*) = nullptr;

TEST(ManyThreads, AllCallTheKernelAndGiveOneThreadsResults) {
  constexpr int64_t kK = 256, kRows = 64, kTokens = 50;
  constexpr int kThreads = 24;
  const Format& format = *find_format("q1_0");
  Variant variant = best_variant(format);
  tb_kernel kernel = *variant.kernel;
  real_multiply = kernel.multiply;
  kernel.multiply = [](const tb_product* product) {
    real_multiply(product);
    const std::scoped_lock lock(callers_mutex);
    callers.insert(std::this_thread::get_id());
  };
  variant.kernel = &kernel;
  Arena arena;
  WeightStore store(arena);
  const Matrix first = store.bind(synthetic_tensor(format, kK, kRows, 1, 1, arena), variant, 0);
  const Matrix second = store.bind(synthetic_tensor(format, kK, kRows, 1, 2, arena), variant, 0);
  std::vector<float> input(kTokens * kK);
  fill_gaussian(input, 3);
  const std::vector<int32_t> some = {49, 7, 8, 30, 2};
  const auto results_on = [&](int threads) {
    ThreadPool pool(std::vector(threads, original_affinity().front()));
    std::vector<float> out((2 * kTokens + some.size()) * kRows, NAN);
    const Product products[] = {{&first, out.data()},
                                {&second, &out[kTokens * kRows]},
                                {&second, &out[2 * kTokens * kRows], 0, some}};
    Multiplier(pool).multiply(input.data(), kTokens, products);
    return out;
  };
  const std::vector<float> alone = results_on(1);
  const std::vector<float> shared = results_on(kThreads);
  EXPECT_EQ(callers.size(), kThreads);
  for (size_t i = 0; i < alone.size(); ++i) ASSERT_NEAR(shared[i], alone[i], 1e-4) << i;
}

}  // namespace
}  // namespace tb::test
