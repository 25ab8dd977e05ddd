#include "review/probes.h"

#include <algorithm>

#include "review/node_lists.h"

namespace tb {
namespace {

using enum Probe::Route;

constexpr int64_t kProbedExperts = 4;

struct ProductShape {
  Probe::Route route;
  int64_t k;  // 0: an odd number of blocks, which leaves a tail after any vector loop
  int64_t rows;
  std::vector<int64_t> tokens;
  int64_t experts = 1;
  bool threaded = false;
};

// Builds choose their code by the tokens (one, in fours, from 32 or 64 on, from a few hundred on),
// and repack only multiples of 4 to 32 rows.
const std::vector<ProductShape>& product_shapes() {
  static const std::vector<ProductShape> shapes = {
      {kDot, 1024, 16, {1}},
      {kProduct, 1024, 64, {1, 7, 71}},
      {kProduct, 256, 32, {519}},
      {kProduct, 0, 32, {1, 71}},
      {kProduct, 1024, 19, {1, 7}},
      {kProduct, 256, 256, {1, 71}, 1, true},
      {kProduct, 256, 32, {1, 71}, kProbedExperts},
      {kProduct, 256, 128, {71}, kProbedExperts, true},
      {kBlock, 256, 256, {1, 33}},
      {kBlock, 256, 256, {1, 9}, kProbedExperts},
  };
  return shapes;
}

Probe product_probe(const Format& format, const ProductShape& shape, int64_t tokens, int threads) {
  const int64_t block = std::max(format.block_elements, 32);
  const int64_t k = shape.k > 0 ? std::max(shape.k, block) : block < 256 ? 9 * block : 3 * block;
  return {shape.route,
          {.phase = tokens == 1 ? Phase::kDecode : Phase::kPrefill,
           .format = std::string(format.name),
           .threads = shape.threaded ? threads : 1,
           .tokens = tokens,
           .shape = GemmShape{.k = k,
                              .rows = shape.route == kBlock ? k : shape.rows,
                              .experts = shape.experts,
                              .experts_used = shape.experts > 1 ? 2 : 1}}};
}

// Without its values, which differ between layers and between builds.
Workload structure_of(Workload workload) {
  for (Operand& source : std::get<OpShape>(workload.shape).sources) source.values = {};
  return workload;
}

// Each on one thread, and on several.
void add_ops(ProbeSet& set, const NodeList& baseline, const NodeList& patched, int threads,
             bool of_model) {
  const auto holds = [](const NodeList& list, const Workload& op) {
    return std::ranges::count(list.ops, structure_of(op), structure_of) > 0;
  };
  std::set<Workload> seen;
  for (const NodeList* list : {&baseline, &patched}) {
    set.unrunnable.insert(list->unrunnable.begin(), list->unrunnable.end());
    for (Workload op : list->ops) {
      if (!seen.insert(structure_of(op)).second) continue;
      if (!holds(baseline, op) || !holds(patched, op)) {
        set.unlike.push_back(op);
        continue;
      }
      set.probes.push_back({kOp, op, false, of_model});
      op.threads = threads;
      set.probes.push_back({kOp, op, false, of_model});
    }
  }
}

// The decoder's op, from that of F32.
Probe lookup_probe(Probe probe, const Format& format) {
  probe.workload.format = format.name;
  Operand& table = std::get<OpShape>(probe.workload.shape).sources[0];
  const auto row = static_cast<int64_t>(format.row_bytes(table.sizes[0]));
  table.format = format.name;
  table.strides = {format.block_bytes, row, row * table.sizes[1], row * table.sizes[1]};
  return probe;
}

}  // namespace

ProbeSet general_probes(const Side& baseline, const Side& patched, int threads) {
  ProbeSet set;
  add_ops(set, usual_nodes(*baseline.build), usual_nodes(*patched.build), threads, false);
  const auto found = std::ranges::find_if(set.probes, [](const Probe& probe) {
    return probe.op() == "GET_ROWS" && probe.workload.tokens > 1;
  });
  const std::optional<Probe> lookup =
      found != set.probes.end() ? std::optional(*found) : std::nullopt;
  for (const Format& format : all_formats()) {
    if (!baseline.build->types.contains(&format) || !patched.build->types.contains(&format))
      continue;
    const bool repacks = (baseline.repack && baseline.build->repacks(&format)) ||
                         (patched.repack && patched.build->repacks(&format));
    for (const ProductShape& shape : product_shapes()) {
      for (const int64_t tokens : shape.tokens) {
        Probe probe = product_probe(format, shape, tokens, threads);
        const bool always_plain = shape.route == kDot || shape.rows % 32 != 0;
        if (!repacks || !always_plain) set.probes.push_back(probe);
        probe.repack = false;
        if (repacks && shape.route != kBlock) set.probes.push_back(probe);
      }
    }
    if (lookup && format.name != "f32") set.probes.push_back(lookup_probe(*lookup, format));
  }
  return set;
}

ProbeSet model_probes(const Side& baseline, const Side& patched, const Model& model,
                      const EngineSetting& setting, int64_t depth) {
  ProbeSet set;
  const int threads = std::max(static_cast<int>(setting.cpus.size()), 2);
  const auto runs_it = [&](const Side& side) {
    const auto is_known = [&](const MatrixUse& use) {
      const Format* format = use.tensor->format;
      return side.build->types.contains(format) || !format->can_be_judged();
    };
    return !side.build->tree.llama.empty() && std::ranges::all_of(matrix_uses(model), is_known);
  };
  if (runs_it(baseline) && runs_it(patched)) {
    add_ops(set, model_nodes(baseline, setting, kPrompt, depth),
            model_nodes(patched, setting, kPrompt, depth), threads, true);
  } else {
    add_ops(set, usual_nodes(*baseline.build), usual_nodes(*patched.build), threads, true);
  }
  std::set<Workload> seen;
  for (const MatrixUse& use : matrix_uses(model)) {
    const Tensor& weights = *use.tensor;
    if (!baseline.build->types.contains(weights.format) ||
        !patched.build->types.contains(weights.format)) {
      set.unrunnable.insert(std::string(kMulMat) + " " + std::string(weights.format->name));
      continue;
    }
    // Fewer rows, with the same remainders.
    const int64_t rows = weights.rows > 512 ? 256 + weights.rows % 256 : weights.rows;
    for (const bool threaded : {false, true}) {
      const ProductShape shape{
          kProduct, weights.k, rows, {}, weights.count > 1 ? kProbedExperts : 1, threaded};
      // Only a batch's last token goes through the head.
      for (const int64_t count : {int64_t{1}, kShortPrompt, kPrompt}) {
        if (count > 1 && use.role == Role::kHead) continue;
        Probe probe = product_probe(*weights.format, shape, count, threads);
        probe.workload.gemm().k = weights.k;
        probe.of_model = true;
        if (seen.insert(probe.workload).second) set.probes.push_back(probe);
      }
    }
  }
  return set;
}

}  // namespace tb
