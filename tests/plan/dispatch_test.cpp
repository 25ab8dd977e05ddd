#include "plan/dispatch.h"

#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "machine/description.h"
#include "variants/best_choice.h"
#include "variants/library_cache.h"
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

// What `best` means for Q8_0 once `kernel` has been saved in a cache of its own.
std::string best_after_saving(const std::string& kernel, bool sources_have_changed) {
  const test::TempDir cache;
  const std::string usual_cache = cache_dir();
  setenv("TIERBENCH_CACHE", cache.path().c_str(), 1);
  const MachineName here = name_machine(describe_host(disabled_tiers()));
  const Dispatched declared = declared_order(here, "q8_0").front();
  const Variant chosen = resolve_variant({.kernel = kernel}, *find_format("q8_0"));
  const std::string hash = sources_have_changed ? "another" : chosen.source_hash;
  save_best_choices(
      {{declared.id, {kernel, chosen.tier->name, "run", sources_of(declared.source_hash, hash)}}});
  save_best_choices({{"q4_0/panel@avx2", {"dot", "avx2", "a later run", "of other sources"}}});
  std::string best = best_variant(*find_format("q8_0")).id;
  EXPECT_EQ(dispatch_order(here, "q8_0").front().id, best);
  setenv("TIERBENCH_CACHE", usual_cache.c_str(), 1);
  return best;
}

TEST(SavedChoice, DecidesBestUntilAKernelChanges) {
  const MachineName here = name_machine(describe_host(disabled_tiers()));
  const std::string declared = declared_order(here, "q8_0").front().id;
  EXPECT_THAT(best_after_saving("rows4", false), testing::StartsWith("q8_0/rows4@"));
  EXPECT_EQ(best_after_saving("rows4", true), declared);
}

}  // namespace
}  // namespace tb
