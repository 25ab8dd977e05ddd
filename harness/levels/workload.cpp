#include "levels/workload.h"

#include <fmt/core.h>

namespace tb {
namespace {

std::string threads_label(const Workload& w) {
  const std::string threads = counted(w.threads, "thread");
  return w.placement == Placement::kSpread ? threads : threads + " on " + name_of(w.placement);
}

std::string gemm_label(const Workload& w) {
  std::string text = fmt::format("{} x {}", w.k, w.rows);
  if (w.rows < w.whole_rows) text += fmt::format(" (cut from {})", w.whole_rows);
  if (w.experts > 1) {
    text += fmt::format(", {} of {} experts, {}", w.experts_used, w.experts, name_of(w.routing));
  }
  return fmt::format("{}, {}, {}, {}", text, counted(w.tokens, "token"), name_of(w.regime),
                     threads_label(w));
}

std::string model_label(const Workload& w) {
  std::string text = w.model;
  if (w.layers < w.whole_layers) {
    text += fmt::format(" (slice: {} of {} layers)", w.layers, w.whole_layers);
  }
  const char* test = w.all_logits ? "batch of " : "pp";
  text += fmt::format(", {}{}", w.phase == Phase::kDecode ? "tg" : test, w.tokens);
  if (w.depth > 0) text += fmt::format(" at depth {}", w.depth);
  return text + ", " + threads_label(w);
}

// The planner asks for every estimate, and a header with its vocabulary is megabytes long.
const Model& described_once(const std::filesystem::path& path) {
  static std::map<std::filesystem::path, Model> described;
  if (!described.contains(path)) described.emplace(path, describe_any_file(path));
  return described.at(path);
}

}  // namespace

std::string label(const Workload& workload) {
  if (workload.level == Level::kGemm) return gemm_label(workload);
  if (workload.level == Level::kModel) return model_label(workload);
  return fmt::format("K {} x {}, {}, {}", workload.k, counted(workload.rows, "row"),
                     counted(workload.tokens, "token"), name_of(workload.regime));
}

Model describe_model(const Workload& workload, const FilePaths& files, int64_t layers) {
  FormatMix mix{find_format(workload.rest_format.empty() ? workload.format : workload.rest_format)};
  for (const auto& [format, share] : workload.expert_formats) {
    mix.experts.push_back({find_format(format), share});
  }
  if (mix.experts.empty()) mix.experts.push_back({find_format(workload.format)});
  Model model = workload.synthetic ? describe_shape(workload.model, mix)
                                   : described_once(files.at(workload.model));
  return layers > 0 && layers < model.config.layers ? slice(std::move(model), layers) : model;
}

}  // namespace tb
