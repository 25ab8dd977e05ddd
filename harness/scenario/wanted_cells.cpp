#include "scenario/wanted_cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "levels/model_work.h"
#include "levels/regimes.h"
#include "model/op_operands.h"

namespace tb {
namespace {

// Enough to see routing change with depth, at a cost that every pass can bear.
constexpr int64_t kReplayedLayers = 4;

// Collects a level's cells: the headline, then one for each further value of each axis.
class Sweep {
 public:
  explicit Sweep(Workload headline) : cells_{{.workload = std::move(headline)}} {}

  // `field` is of Workload, or of the level's shape.
  template <class Value, class Field, class Owner>
  void axis(const char* name, const std::vector<Value>& values, Field Owner::* field) {
    const auto set = [&](Workload& workload, const Value& value) {
      if constexpr (std::is_same_v<Owner, Workload>) {
        workload.*field = value;
      } else {
        std::get<Owner>(workload.shape).*field = value;
      }
    };
    if (values.empty()) return;
    for (WantedCell& cell : cells_) set(cell.workload, values.front());
    for (const Value& value : std::span(values).subspan(1)) set(add(name), value);
  }

  Workload& add(const char* name) {
    cells_.push_back({.workload = cells_.front().workload, .axis = name});
    return cells_.back().workload;
  }

  std::vector<WantedCell> take() { return std::move(cells_); }

 private:
  std::vector<WantedCell> cells_;
};

// One token is the decode phase, which has cells of its own.
std::vector<int64_t> token_axis(std::vector<int64_t> tokens, Phase phase) {
  if (phase == Phase::kDecode) return {1};
  std::erase(tokens, 1);
  return tokens;
}

void thread_axes(Sweep& sweep, const ThreadAxes& axes) {
  sweep.axis("threads", axes.threads, &Workload::threads);
  sweep.axis("placement", axes.placements, &Workload::placement);
  sweep.axis("memory", axes.memory, &Workload::memory);
}

std::vector<WantedCell> kernel_cells(const KernelAxes& axes, const Workload& base) {
  Sweep sweep(base);
  sweep.axis("k", axes.k, &KernelShape::k);
  sweep.axis("tokens", token_axis(axes.tokens, base.phase), &Workload::tokens);
  sweep.axis("regime", axes.regimes, &Workload::regime);
  return sweep.take();
}

std::vector<WantedCell> gemm_cells(const GemmAxes& axes, const ModelAxes& models, Workload base,
                                   const std::string& model) {
  base.shape = GemmShape{.model = model};
  Sweep sweep(base);
  sweep.axis("model", models.names, &GemmShape::model);
  sweep.axis("tokens", token_axis(axes.tokens, base.phase), &Workload::tokens);
  sweep.axis("regime", axes.regimes, &Workload::regime);
  sweep.axis("routing", axes.routing, &GemmShape::routing);
  thread_axes(sweep, axes);
  return sweep.take();
}

std::vector<WantedCell> model_cells(const ModelAxes& axes, Workload base, const std::string& model,
                                    const Allowance& allowance) {
  const bool decode = base.phase == Phase::kDecode;
  base.tokens = decode ? allowance.generated_tokens : allowance.prompt_tokens;
  base.shape = ModelShape{.model = model,
                          .expert_formats = axes.expert_formats,
                          .rest_format = axes.rest_format,
                          .engine = axes.engine,
                          .engine_options = axes.engine_options};
  Sweep sweep(base);
  sweep.axis("model", axes.names, &ModelShape::model);
  sweep.axis("tokens", decode ? axes.tg : axes.pp, &Workload::tokens);
  sweep.axis("depth", axes.depths, &ModelShape::depth);
  sweep.axis("layers", axes.layers, &ModelShape::layers);
  thread_axes(sweep, axes);
  for (const int64_t tokens : decode ? std::vector<int64_t>{} : axes.batches) {
    Workload& batch = sweep.add("batch");
    batch.tokens = tokens;
    batch.model().all_logits = true;
  }
  std::vector<WantedCell> cells = sweep.take();
  for (WantedCell& cell : cells) {
    cell.fixed_layers = !axes.layers.empty();
    if (!decode) cell.fewest_tokens = axes.shortest_pp;
  }
  return cells;
}

// One thread shows an op's own code well enough on its first shape.
std::vector<WantedCell> op_cells(const ClaimSpec& claim, Level level, Phase phase) {
  std::vector<WantedCell> cells;
  for (Workload w : claim.ops) {
    if (w.phase != phase || level == Level::kModel) continue;
    const size_t bytes = op_bytes(*w.op());
    const CacheSizes& caches = host_topology().caches;
    w.regime = bytes <= caches.l2 ? Regime::kL2 : bytes <= caches.l3 ? Regime::kL3 : Regime::kDram;
    std::get<OpShape>(w.shape).threaded = level == Level::kGemm;
    w.threads = level == Level::kGemm ? claim.gemm.threads.front() : 1;
    cells.push_back({.workload = std::move(w), .axis = cells.empty() ? "" : "shape"});
    if (level == Level::kKernel) break;
  }
  return cells;
}

// The complete_* functions fill in what follows from the machine or the model, and return why the
// cell is impossible, if it is.

std::string why_no_l3(const CacheSizes& shares) {
  return shares.l3 == 0 ? "this CPU has no L3 cache"
                        : "the L3 holds too little beyond the L2s of its threads";
}

std::string complete_kernel(Workload& w, const Format& format) {
  KernelShape& matrix = w.kernel();
  if (!format.holds(matrix.k)) {
    throw InputError(fmt::format("{} cannot hold K = {}: it needs a multiple of {}", format.name,
                                 matrix.k, format.block_elements));
  }
  const CacheSizes& caches = binding_of(w.team()).shares;
  matrix.rows = kernel_rows(format, matrix.k, w.regime, caches);
  if (w.regime == Regime::kL3 && resident_bytes(w.regime, caches) == 0) return why_no_l3(caches);
  return matrix.rows > 0
             ? ""
             : fmt::format("a row of {} weights does not fit in {}", matrix.k, name_of(w.regime));
}

std::string complete_threads(Workload& w) {
  const auto available = std::ssize(placement_order(host_topology(), w.placement));
  if (w.threads == kAllThreads) w.threads = std::max(all_threads(host_topology(), w.placement), 1);
  if (available == 0) {
    return w.placement == Placement::kSiblings ? "this machine has no SMT siblings"
                                               : "this machine has one class of cores";
  }
  if (w.threads > available)
    return fmt::format("it needs {} threads and this machine has {}", w.threads, available);
  // A policy that changes nothing here leaves one cell where a larger machine has two.
  if (binding_of(w.team()).nodes == binding_of({w.threads, w.placement}).nodes)
    w.memory = MemoryPolicy::kLocal;
  return {};
}

bool has_matrix_in(const Model& model, const Format& format) {
  return std::ranges::any_of(matrix_uses(model),
                             [&](const MatrixUse& use) { return use.tensor->format == &format; });
}

bool gives_layers(const Model& model, const Format& format) {
  return model.config.feed_forward > 0 && has_matrix_in(model, format);
}

std::string complete_gemm(Workload& w, const Format& format, const FilePaths& files) {
  GemmShape& block = w.gemm();
  block.synthetic = !files.contains(block.model);
  if (!block.synthetic && !gives_layers(describe_model(w, files, 0), format)) {
    block.model = default_shape(format);  // the file says nothing of this format's layers
    block.synthetic = true;
  }
  const ModelConfig config =
      block.synthetic ? shape_config(block.model) : describe_model(w, files, 0).config;
  block.k = config.hidden;
  block.rows = block.whole_rows = config.feed_forward;
  block.experts = config.experts;
  block.experts_used = config.experts_used;
  if (block.routing == RoutingKind::kReplay)
    block.layers = std::min(config.layers, kReplayedLayers);
  for (const int64_t k : {block.k, block.rows}) {
    if (!format.holds(k))
      return fmt::format("{} cannot hold the rows of {} weights in {}", format.name, k,
                         block.model);
  }
  if (block.experts == 1 && block.routing != RoutingKind::kUniform)
    return block.model + " has no experts to route to";
  return {};
}

// Whether the block's weights fit the cache that its regime names. Those that would stay in the L2s
// of many threads get that regime instead, and so its roof.
std::string settle_regime(Workload& w, const Format& format) {
  if (w.regime == Regime::kDram) return {};
  const GemmShape& block = w.gemm();
  const size_t bytes = 3 * format.row_bytes(block.k) * block.rows *
                       std::min(block.experts, block.experts_used * w.tokens);
  const CacheSizes& shares = binding_of(w.team()).shares;
  const bool from_l3 = w.regime == Regime::kL3;
  if (from_l3 && bytes < shares.l2 * w.threads) {
    w.regime = Regime::kL2;
  } else if (bytes > (from_l3 ? shares.l3 / 2 : resident_bytes(w.regime, shares)) * w.threads) {
    return fmt::format("its {} of weights do not fit in {}",
                       format_bytes(static_cast<double>(bytes)), name_of(w.regime));
  }
  return {};
}

std::string complete_model(Workload& w, const Format& format, const FilePaths& files) {
  ModelShape& pass = w.model();
  pass.synthetic = !files.contains(pass.model);
  if (pass.synthetic && format.name == kAllFormats && pass.rest_format.empty())
    pass.rest_format = "q8_0";
  try {
    const Model model = describe_model(w, files, pass.layers);
    pass.layers = model.config.layers;
    pass.whole_layers = model.whole_layers;
    pass.experts = model.config.experts;
    return format.name == kAllFormats || has_matrix_in(model, format)
               ? ""
               : fmt::format("{} has no {} matrix to replace", pass.model, format.name);
  } catch (const InputError& error) {
    // Files were checked earlier, so this is a shape that the format cannot hold.
    return error.what();
  }
}

std::string complete_cell(Workload& w, const Format& format, const FilePaths& files) {
  if (w.op() != nullptr) return complete_threads(w);
  if (w.level() != Level::kModel && !format.can_be_judged())
    return fmt::format("tierbench can neither make nor check {} weights", format.name);
  if (w.level() == Level::kKernel) return complete_kernel(w, format);
  const std::string threads = complete_threads(w);
  const std::string shape = w.level() == Level::kGemm ? complete_gemm(w, format, files)
                                                      : complete_model(w, format, files);
  if (!threads.empty() || !shape.empty()) return threads.empty() ? shape : threads;
  return w.level() == Level::kGemm ? settle_regime(w, format) : "";
}

}  // namespace

std::vector<WantedCell> wanted_cells(const ClaimSpec& claim, const Format& format, Phase phase,
                                     const Allowance& allowance, const FilePaths& files) {
  const Workload base{.phase = phase, .format = std::string(format.name)};
  const std::string model = default_shape(format);
  std::vector<WantedCell> all;
  for (const Level level : all_values<Level>()) {
    if (std::ranges::count(claim.levels, level) == 0) continue;
    std::vector<WantedCell> cells = !claim.ops.empty()        ? op_cells(claim, level, phase)
                                    : level == Level::kKernel ? kernel_cells(claim.kernel, base)
                                    : level == Level::kGemm
                                        ? gemm_cells(claim.gemm, claim.model, base, model)
                                        : model_cells(claim.model, base, model, allowance);
    const double seconds = claim.seconds.contains(level)
                               ? claim.seconds.at(level)
                               : allowance.seconds_per_arm.at(static_cast<size_t>(level));
    for (WantedCell& cell : cells) {
      if (phase == Phase::kPrefill && cell.workload.tokens == 1) continue;
      cell.impossible = complete_cell(cell.workload, format, files);
      cell.seconds_per_arm = seconds;
      // "all" may turn out to be a count that the axis also names.
      if (std::ranges::count(all, cell.workload, &WantedCell::workload) == 0)
        all.push_back(std::move(cell));
    }
  }
  return all;
}

}  // namespace tb
