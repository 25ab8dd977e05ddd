#include "plan/dispatch.h"

#include <gmock/gmock.h>

#include "machine/description.h"
#include "variants/registry.h"

namespace tb {
namespace {

TEST(DispatchOrder, BeginsWithBest) {
  const MachineName here = name_machine(describe_host(disabled_tiers()));
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    EXPECT_EQ(dispatch_order(here, std::string(format.name)).at(0).id, best_variant(format).id);
  }
}

TEST(DispatchOrder, FollowsTheStoredMachineAndNotTheHost) {
  MachineName machine{.architecture = host_cpu().architecture, .tiers = {"scalar"}};
  EXPECT_EQ(dispatch_order(machine, "q4_k").at(0).id, "q4_k/dot@scalar");
  machine.architecture = "another";
  EXPECT_TRUE(dispatch_order(machine, "q4_k").empty());
}

}  // namespace
}  // namespace tb
