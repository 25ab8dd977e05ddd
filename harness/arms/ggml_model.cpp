#include "arms/ggml_model.h"

#include <cmath>
#include <map>
#include <optional>

#include "model/gguf.h"
#include "model/gguf_writer.h"
#include "model/synthetic.h"
#include "support/random.h"

namespace tb {
namespace {

// Engines that map one file read the same pages, and so are spared any luck with memory.
std::shared_ptr<MemoryFile> file_of(const Model& model, int copy) {
  static std::map<std::pair<const Model*, int>, std::weak_ptr<MemoryFile>> written;
  std::shared_ptr<MemoryFile> file = written[{&model, copy}].lock();
  if (file != nullptr) return file;
  const GgufWriter writer(model);
  file = std::make_shared<MemoryFile>(writer.size());
  writer.write(file->bytes());
  written[{&model, copy}] = file;
  return file;
}

}  // namespace

std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy) {
  struct Started {
    std::shared_ptr<MemoryFile> file;  // null where the user's own file serves
    std::optional<EngineProcess> engine;
  };
  const auto started = std::make_shared<Started>();
  if (model.synthetic() || model.is_slice()) started->file = file_of(model, copy);
  setting.model = started->file != nullptr ? started->file->path() : model.file->path();
  setting.vocabulary = model.config.vocabulary;
  return {started, &started->engine.emplace(build, std::move(setting))};
}

std::span<const float> GgmlModel::evaluate(std::span<const int32_t> tokens, Logits logits) {
  before_work_();
  last_tokens_ = std::ssize(tokens);
  const int64_t last_row = logits == Logits::kLast ? 1 : 0;
  const std::span<const float> rows =
      engine_->evaluate(position_, tokens, logits == Logits::kAll ? last_tokens_ : last_row);
  position_ += last_tokens_;
  return rows;
}

void GgmlModel::fill_context(int64_t depth, uint64_t seed) {
  set_position(0);
  if (depth > 0) evaluate(random_tokens(depth, model_.config.vocabulary, seed), Logits::kNone);
}

void GgmlModel::set_position(int64_t position) {
  if (position == position_) return;
  position_ = position;
  engine_->evaluate(position_, {}, 0);
}

// The engine does not tell its routing, so experts count by their chance under an even one.
double GgmlModel::streamed_bytes() const {
  double bytes = 0;
  for (const MatrixUse& use : matrix_uses(model_)) {
    const double missed =
        1 - static_cast<double>(use.used) / static_cast<double>(use.tensor->count);
    bytes += static_cast<double>(use.tensor->bytes()) * (1 - std::pow(missed, last_tokens_));
  }
  return bytes;
}

}  // namespace tb
