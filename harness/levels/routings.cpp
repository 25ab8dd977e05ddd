#include "levels/routings.h"

#include <numeric>

#include "model/synthetic.h"
#include "support/random.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr int kDrawnRoutings = 8;
constexpr double kZipfExponent = 1;

// Cuts a batch's routing into routings of `tokens` tokens each.
void append_pieces(const Routing& whole, int64_t tokens, std::vector<Routing>& pieces) {
  const int64_t size = tokens * whole.used;
  for (int64_t first = 0; first + size <= std::ssize(whole.ids); first += size) {
    pieces.push_back({whole.experts,
                      whole.used,
                      {whole.ids.begin() + first, whole.ids.begin() + first + size},
                      {whole.weights.begin() + first, whole.weights.begin() + first + size}});
  }
}

std::vector<Routing> replayed_routings(const Workload& workload, const TrialSetting& setting,
                                       CellResources& resources) {
  Arena arena;  // the model is gone before anything is timed
  Model model = describe_model(workload, setting.files, workload.gemm().layers);
  load_weights(model, arena, derive_seed(setting.seed, "model"));
  WeightStore store(arena);
  const int64_t tokens = std::max<int64_t>(workload.tokens, kDrawnRoutings);
  Engine engine(model, resources.pool, store, {.choose = best_variant_if_any, .context = tokens});
  engine.evaluate(random_tokens(tokens, model.config.vocabulary, setting.seed), Logits::kNone);
  std::vector<Routing> routings;
  for (const Routing& layer : engine.routing()) append_pieces(layer, workload.tokens, routings);
  return routings;
}

}  // namespace

std::vector<Routing> make_routings(const Workload& workload, const TrialSetting& setting,
                                   CellResources& resources) {
  const GemmShape& block = workload.gemm();
  if (block.routing == RoutingKind::kReplay) return replayed_routings(workload, setting, resources);
  std::vector<Routing> routings;
  for (int i = 0; i < kDrawnRoutings; ++i) {
    const uint64_t seed = derive_seed(setting.seed, "routing", i);
    routings.push_back(
        block.routing == RoutingKind::kZipf
            ? zipf_routing(block.experts, block.experts_used, workload.tokens, kZipfExponent, seed)
            : uniform_routing(block.experts, block.experts_used, workload.tokens, seed));
  }
  return routings;
}

ExpertDealer::ExpertDealer(size_t layers, int64_t experts, uint64_t seed)
    : layers_(layers), order_(experts), cursors_(layers) {
  std::iota(order_.begin(), order_.end(), 0);
  Random(seed).shuffle(order_);
}

ExpertDealer::Call ExpertDealer::deal(Routing routing) {
  layer_ = (layer_ + 1) % layers_;
  std::vector<int32_t> dealt(order_.size(), -1);
  for (int32_t& id : routing.ids) {
    if (dealt[id] < 0) dealt[id] = order_[cursors_[layer_]++ % order_.size()];
    id = dealt[id];
  }
  return {layer_, std::move(routing)};
}

}  // namespace tb
