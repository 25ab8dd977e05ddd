#include "levels/model_work.h"

#include "model/kv_types.h"

#include <algorithm>

#include "records/arm.h"

namespace tb {
namespace {

// The positions that one head attends to, over the attending layers and the average context.
double attended_positions(const ModelConfig& config, const Workload& workload) {
  const int64_t attending = config.layers / config.period;
  const double context =
      static_cast<double>(workload.model().depth) + static_cast<double>(workload.tokens) / 2;
  return static_cast<double>(attending) * context;
}

// Each of the planner's estimates needs the model, and a file's header is megabytes long.
const Model& described_once(const std::filesystem::path& path) {
  static std::map<std::filesystem::path, Model> described;
  if (!described.contains(path)) described.emplace(path, describe_any_file(path));
  return described.at(path);
}

}  // namespace

Model describe_model(const Workload& w, const FilePaths& files, int64_t layers) {
  const ModelShape shape =
      w.level() == Level::kModel ? w.model() : ModelShape{w.gemm().model, w.gemm().synthetic};
  FormatMix mix{find_format(shape.rest_format.empty() ? w.format : shape.rest_format)};
  for (const auto& [format, share] : shape.expert_formats)
    mix.experts.push_back({find_format(format), share});
  if (mix.experts.empty())
    mix.experts.push_back({w.format == kAllFormats ? mix.rest : find_format(w.format)});
  Model model =
      shape.synthetic ? describe_shape(shape.model, mix) : described_once(files.at(shape.model));
  return layers > 0 && layers < model.config.layers ? slice(std::move(model), layers) : model;
}

std::map<const Format*, double> macs_by_format(const Model& model, const Workload& workload) {
  std::map<const Format*, double> macs;
  for (const MatrixUse& use : matrix_uses(model)) {
    const bool last_only = use.role == Role::kHead && !workload.model().all_logits;
    macs[use.tensor->format] +=
        static_cast<double>(use.macs_per_token() * (last_only ? 1 : workload.tokens_per_call()));
  }
  return macs;
}

double plain_bytes_streamed(const Model& model, const Workload& workload) {
  size_t bytes = 0;
  for (const MatrixUse& use : matrix_uses(model)) {
    bytes += std::min(use.tensor->bytes(), use.bytes_per_token() * workload.tokens_per_call());
  }
  return static_cast<double>(bytes);
}

double attention_bytes(const ModelConfig& config, const Workload& workload) {
  const KvTypes types = kv_types_of(workload.model().engine_options);
  return attended_positions(config, workload) *
         static_cast<double>(config.kv_heads * types.bytes(config.head_size));
}

double attention_macs(const ModelConfig& config, const Workload& workload) {
  return attended_positions(config, workload) *
         static_cast<double>(2 * config.head_size * config.heads * workload.tokens_per_call());
}

}  // namespace tb
