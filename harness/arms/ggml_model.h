// A model on a ggml build's own engine.
#pragma once

#include <functional>
#include <memory>

#include "arms/arm.h"
#include "ggml/engine_process.h"

namespace tb {

// `setting` need not name the model or its vocabulary.
std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy);

class GgmlModel final : public ModelJob {
 public:
  // `before_work` frees the cores.
  GgmlModel(const Model& model, std::shared_ptr<EngineProcess> engine,
            std::function<void()> before_work)
      : model_(model), before_work_(std::move(before_work)), engine_(std::move(engine)) {}

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override;

  // The engine offers no shortcut, so this evaluates `depth` tokens.
  void fill_context(int64_t depth, uint64_t seed) override;

  void set_position(int64_t position) override;
  [[nodiscard]] double streamed_bytes() const override;
  Profile* profile() override { return nullptr; }
  [[nodiscard]] std::string path() const override { return engine_->path(); }

  // Expires with the job, unless the bench keeps it.
  [[nodiscard]] std::weak_ptr<EngineProcess> engine() const { return engine_; }

 private:
  const Model& model_;
  std::function<void()> before_work_;
  std::shared_ptr<EngineProcess> engine_;
  int64_t position_ = 0;
  int64_t last_tokens_ = 1;
};

}  // namespace tb
