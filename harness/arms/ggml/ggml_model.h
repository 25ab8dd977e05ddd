// A model on a ggml build's own engine.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "arms/arm.h"
#include "ggml/engine_process.h"
#include "ggml/shim/interface.h"
#include "proof/checks/estimate.h"

namespace tb {

// `setting` need not name the model or its vocabulary.
std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy);

class GgmlModel final : public ModelJob {
 public:
  // `pool` is parked while the engine works. `library` loads the build into this process, and is
  // called only for a format that we cannot decode.
  GgmlModel(const Model& model, std::shared_ptr<EngineProcess> engine, ThreadPool& pool,
            std::function<shim::Library&()> library)
      : model_(model), pool_(pool), library_(std::move(library)), engine_(std::move(engine)) {}

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override {
    return evaluate(tokens, logits, {});
  }

  // Stopping at each product keeps the engine from fusing it with others, so the logits may differ
  // from the timed ones. Those need only be finite if these are.
  std::vector<std::string> check(std::span<const int32_t> tokens, Logits logits,
                                 std::span<const float> timed, uint64_t seed) override;

  // The engine offers no shortcut, so this evaluates `depth` tokens.
  void fill_context(int64_t depth, uint64_t seed) override;

  void set_position(int64_t position) override;
  [[nodiscard]] double streamed_bytes() const override;
  Profile* profile() override { return nullptr; }
  [[nodiscard]] std::string path() const override { return engine_->path(); }

  // Expires with the job, unless its group of cells keeps it.
  [[nodiscard]] std::weak_ptr<EngineProcess> engine() const { return engine_; }

 private:
  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits,
                                  const ProductInspector& inspect);
  std::optional<Estimate> estimate(const std::string& name, const EngineProduct& product);

  const Model& model_;
  ThreadPool& pool_;
  std::function<shim::Library&()> library_;
  std::shared_ptr<EngineProcess> engine_;
  int64_t position_ = 0;
  int64_t last_tokens_ = 1;
};

}  // namespace tb
