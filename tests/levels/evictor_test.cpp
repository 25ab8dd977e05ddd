#include "levels/evictor.h"

#include <gtest/gtest.h>

#include "machine/asleep.h"
#include "machine/placement.h"

namespace tb {
namespace {

struct ArmOfOwnThreads final : Arm {
  std::unique_ptr<KernelJob> load_kernel(const Tensor&, std::span<const float>) override {
    return {};
  }
  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors>) override { return {}; }
  std::unique_ptr<ModelJob> load_model(const Model&, int64_t) override { return {}; }
  [[nodiscard]] std::vector<int> thread_ids() const override { return {}; }
  void park() override { history += "parked "; }
  void wake() override {
    history += falls_asleep(pool_thread) ? "woken alone" : "woken in a crowd";
  }

  int pool_thread = 0;
  std::string history;
};

TEST(Evictor, NeverRunsThePoolBesideAnArmsOwnThreads) {
  const int cpu = placement_order(host_topology(), Placement::kSpread).front();
  Arena arena;
  CellResources resources({.cpus = {cpu, cpu}}, arena);
  ArmOfOwnThreads arm;
  arm.pool_thread = resources.pool.thread_ids()[1];
  Evictor evictor(1 << 20, resources);
  evictor.evict_for(arm, false);
  EXPECT_EQ(arm.history, "parked woken alone");
  EXPECT_GT(evictor.seconds_for_part(), 0);
  EXPECT_TRUE(falls_asleep(arm.pool_thread));
}

}  // namespace
}  // namespace tb
