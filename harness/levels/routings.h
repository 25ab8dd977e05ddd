// The routings that a `gemm` cell's rounds take in turn.
#pragma once

#include <cstdint>
#include <vector>

#include "levels/trial.h"
#include "model/routing.h"

namespace tb {

// Seeded. RoutingKind::kReplay records them from a forward pass through the shape's `layers`.
std::vector<Routing> make_routings(const Workload& workload, const TrialSetting& setting,
                                   CellResources& resources);

// Deals out the experts of a ring of layers so that none returns before all have had their turn.
// Two arms can then run the same routing, and neither finds its weights warmed by the other.
class ExpertDealer {
 public:
  ExpertDealer(size_t layers, int64_t experts, uint64_t seed);

  struct Call {
    size_t layer = 0;
    Routing routing;
  };

  // The same tokens per expert as `routing`, on the next experts.
  Call deal(Routing routing);

 private:
  size_t layers_;
  std::vector<int32_t> order_;
  std::vector<size_t> cursors_;  // by layer, into order_
  size_t layer_ = 0;
};

}  // namespace tb
