#include "campaign/wanted_cells.h"

#include <fmt/core.h>

#include <algorithm>

#include "levels/regimes.h"

namespace tb {
namespace {

// Enough to see routing change with depth, at a cost that every pass can bear.
constexpr int64_t kReplayedLayers = 4;

// Collects a level's cells: the headline, then one for each further value of each axis.
class Star {
 public:
  explicit Star(Workload headline) : cells_{{.workload = std::move(headline)}} {}

  template <class Value, class Field>
  void axis(const char* name, const std::vector<Value>& values, Field Workload::* field) {
    if (values.empty()) return;
    for (WantedCell& cell : cells_) cell.workload.*field = values.front();
    for (const Value& value : std::span(values).subspan(1)) add(name).*field = value;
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

void thread_axes(Star& star, const ThreadAxes& axes) {
  star.axis("threads", axes.threads, &Workload::threads);
  star.axis("placement", axes.placements, &Workload::placement);
}

std::vector<WantedCell> kernel_cells(const KernelAxes& axes, const Workload& base) {
  Star star(base);
  star.axis("k", axes.k, &Workload::k);
  star.axis("tokens", token_axis(axes.tokens, base.phase), &Workload::tokens);
  star.axis("regime", axes.regimes, &Workload::regime);
  return star.take();
}

std::vector<WantedCell> gemm_cells(const GemmAxes& axes, const ModelAxes& models,
                                   const Workload& base) {
  Star star(base);
  star.axis("model", models.names, &Workload::model);
  star.axis("tokens", token_axis(axes.tokens, base.phase), &Workload::tokens);
  star.axis("regime", axes.regimes, &Workload::regime);
  star.axis("routing", axes.routing, &Workload::routing);
  thread_axes(star, axes);
  return star.take();
}

std::vector<WantedCell> model_cells(const ModelAxes& axes, Workload base,
                                    const Allowance& allowance) {
  const bool decode = base.phase == Phase::kDecode;
  base.tokens = decode ? allowance.generated_tokens : allowance.prompt_tokens;
  base.expert_formats = axes.expert_formats;
  base.rest_format = axes.rest_format;
  Star star(base);
  star.axis("model", axes.names, &Workload::model);
  star.axis("tokens", decode ? axes.tg : axes.pp, &Workload::tokens);
  star.axis("depth", axes.depths, &Workload::depth);
  star.axis("layers", axes.layers, &Workload::layers);
  thread_axes(star, axes);
  for (const int64_t tokens : decode ? std::vector<int64_t>{} : axes.batches) {
    Workload& batch = star.add("batch");
    batch.tokens = tokens;
    batch.all_logits = true;
  }
  std::vector<WantedCell> cells = star.take();
  for (WantedCell& cell : cells) cell.fixed_layers = !axes.layers.empty();
  return cells;
}

// The complete_* functions fill in what follows from the machine or the model, and return why the
// cell is impossible, if it is.

std::string complete_kernel(Workload& w, const Format& format) {
  if (!format.holds(w.k)) {
    throw InputError(fmt::format("{} cannot hold K = {}: it needs a multiple of {}", format.name,
                                 w.k, format.block_elements));
  }
  const Caches& caches = host_topology().caches;
  w.rows = kernel_rows(format, w.k, w.regime, caches);
  if (w.regime == Regime::kL3 && caches.l3 == 0) return "this CPU has no L3 cache";
  return w.rows > 0 ? ""
                    : fmt::format("a row of {} weights does not fit in {}", w.k, name_of(w.regime));
}

std::string complete_threads(Workload& w) {
  const auto available = std::ssize(placement_order(host_topology(), w.placement));
  if (w.threads == kAllThreads) w.threads = std::max(all_threads(host_topology(), w.placement), 1);
  if (available == 0) {
    return w.placement == Placement::kSiblings ? "this machine has no SMT siblings"
                                               : "this machine has one class of cores";
  }
  return w.threads <= available
             ? ""
             : fmt::format("it needs {} threads and this machine has {}", w.threads, available);
}

bool has_matrix_in(const Model& model, const Format& format) {
  return std::ranges::any_of(matrix_uses(model),
                             [&](const MatrixUse& use) { return use.tensor->format == &format; });
}

bool gives_layers(const Model& model, const Format& format) {
  return model.config.feed_forward > 0 && has_matrix_in(model, format);
}

std::string complete_gemm(Workload& w, const Format& format, const FilePaths& files) {
  w.synthetic = !files.contains(w.model);
  if (!w.synthetic && !gives_layers(describe_model(w, files, 0), format)) {
    w.model = default_shape(format);  // the file says nothing of this format's layers
    w.synthetic = true;
  }
  const ModelConfig config =
      w.synthetic ? shape_config(w.model) : describe_model(w, files, 0).config;
  w.k = config.hidden;
  w.rows = w.whole_rows = config.feed_forward;
  w.experts = config.experts;
  w.experts_used = config.experts_used;
  if (w.routing == RoutingKind::kReplay) w.layers = std::min(config.layers, kReplayedLayers);
  for (const int64_t k : {w.k, w.rows}) {
    if (!format.holds(k))
      return fmt::format("{} cannot hold the rows of {} weights in {}", format.name, k, w.model);
  }
  if (w.experts == 1 && w.routing != RoutingKind::kUniform)
    return w.model + " has no experts to route to";
  const size_t bytes =
      3 * format.row_bytes(w.k) * w.rows * std::min(w.experts, w.experts_used * w.tokens);
  const Caches& caches = host_topology().caches;
  const size_t room =
      w.regime == Regime::kL3 ? caches.l3 / 2 : resident_bytes(w.regime, caches) * w.threads;
  if (w.regime != Regime::kDram && bytes > room) {
    return fmt::format("its {} of weights do not fit in {}",
                       format_bytes(static_cast<double>(bytes)), name_of(w.regime));
  }
  return {};
}

std::string complete_model(Workload& w, const Format& format, const FilePaths& files) {
  w.synthetic = !files.contains(w.model);
  try {
    const Model model = describe_model(w, files, w.layers);
    w.layers = model.config.layers;
    w.whole_layers = model.whole_layers;
    if (!w.synthetic) w.experts = model.config.experts;  // a stored run cannot ask the file
    return has_matrix_in(model, format)
               ? ""
               : fmt::format("{} has no {} matrix to replace", w.model, format.name);
  } catch (const InputError& error) {
    // Files were checked earlier, so this is a shape that the format cannot hold.
    return error.what();
  }
}

std::string complete_cell(Workload& w, const Format& format, const FilePaths& files) {
  if (w.level != Level::kModel && !format.has_kernels())
    return fmt::format("tierbench can neither make nor check {} weights", format.name);
  if (w.level == Level::kKernel) return complete_kernel(w, format);
  const std::string threads = complete_threads(w);
  const std::string shape =
      w.level == Level::kGemm ? complete_gemm(w, format, files) : complete_model(w, format, files);
  return threads.empty() ? shape : threads;
}

}  // namespace

std::vector<WantedCell> wanted_cells(const ClaimSpec& claim, const Format& format, Phase phase,
                                     const Allowance& allowance, const FilePaths& files) {
  std::vector<WantedCell> all;
  for (const Level level : all_values<Level>()) {
    if (std::ranges::count(claim.levels, level) == 0) continue;
    Workload base{.level = level, .phase = phase, .format = std::string(format.name)};
    if (level != Level::kKernel && format.has_kernels()) base.model = default_shape(format);
    std::vector<WantedCell> cells = level == Level::kKernel ? kernel_cells(claim.kernel, base)
                                    : level == Level::kGemm
                                        ? gemm_cells(claim.gemm, claim.model, base)
                                        : model_cells(claim.model, base, allowance);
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
