#include "arms/ggml/ggml_model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "model/gguf.h"
#include "model/gguf_writer.h"
#include "model/quality.h"
#include "model/synthetic.h"
#include "proof/checks/estimate.h"
#include "proof/checks/projection.h"
#include "proof/checks/repeat.h"
#include "support/hash.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Engines that map one file read the same pages, and so are spared any luck with memory.
std::shared_ptr<MemoryFile> file_of(const Model& model, int copy) {
  static std::map<std::pair<const Model*, int>, std::weak_ptr<MemoryFile>> written;
  std::shared_ptr<MemoryFile> file = written[{&model, copy}].lock();
  if (file != nullptr) return file;
  file = std::make_shared<MemoryFile>(write_gguf(model));
  written[{&model, copy}] = file;
  return file;
}

class GgmlModel final : public ModelJob {
 public:
  GgmlModel(const Model& model, std::shared_ptr<EngineProcess> engine, const GgmlUse& use,
            CellResources& resources)
      : model_(model),
        use_(use),
        resources_(resources),
        pool_(resources.pool),
        engine_(std::move(engine)) {}

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override {
    return evaluate(tokens, logits, {});
  }

  // Stopping at each product keeps the engine from fusing it with others, so the logits may differ
  // from the timed ones. Those need only be finite if these are; a plugged kernel's must be
  // repeatable too.
  std::vector<std::string> check(std::span<const int32_t> tokens, Logits logits,
                                 std::span<const float> timed, uint64_t seed) override {
    std::set<std::string> unchecked;
    if (use_.plugged.attention) unchecked.insert("attention, which has only its proof");
    const bool is_plugged = !use_.plugged.kernels.empty();
    bool saw_any = false;
    const auto inspect = [&](const EngineProduct& product) {
      saw_any = saw_any || !is_plugged || product.plugged;
      const bool checked =
          product.plugged ? check_plugged(product, seed) : use_.is_host || check_own(product);
      const std::string& name = product.weights;  // as in "blk.7.attn_k_b.weight"
      if (!checked)
        unchecked.insert("the products of " +
                         name.substr(name.starts_with("blk.") ? name.find('.', 4) + 1 : 0));
    };
    const int64_t start = position_;
    const std::span<const float> inspected = evaluate(tokens, logits, inspect);
    if (all_finite(inspected) && !all_finite(timed))
      throw ArmFault("gives logits that are not finite");
    if (!saw_any) {
      throw std::runtime_error(is_plugged
                                   ? "the engine gives the kernel no product"
                                   : "the build's engine shows none of its products to check");
    }
    if (is_plugged && !std::ranges::equal(inspected, timed)) {
      set_position(start);
      require_same_output(timed, evaluate(tokens, logits));
    }
    return {unchecked.begin(), unchecked.end()};
  }

  std::vector<OpTime> time_ops(std::span<const int32_t> tokens, Logits logits) override {
    pool_.park();
    std::map<std::tuple<std::string, std::string, bool>, double> seconds;
    for (const shim::NodeTime& node :
         engine_->time_nodes(position_, tokens, logit_rows(tokens, logits))) {
      // By the file, since a build may give repacked weights a type of their own.
      const Tensor* weights = tensor_named(node.weights);
      const Format* format = weights != nullptr ? weights->format : find_gguf_type(node.type);
      seconds[{node.op, std::string(format != nullptr ? format->name : ""), weights != nullptr}] +=
          node.seconds;
    }
    position_ += std::ssize(tokens);
    std::vector<OpTime> times;
    times.reserve(seconds.size());
    for (const auto& [key, time] : seconds)
      times.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), time * 1e9});
    return times;
  }

  // The engine evaluates `depth` tokens. Where that is slow it saves its state, for the run's other
  // cells and passes.
  void fill_context(int64_t depth, uint64_t seed) override {
    set_position(0);
    if (depth == 0) return;
    const std::filesystem::path file = state_file(depth, seed);
    if (!file.empty() && std::filesystem::exists(file) && engine_->load_state(file, depth)) {
      position_ = depth;
      return;
    }
    const Stopwatch stopwatch;
    evaluate(random_tokens(depth, model_.config.vocabulary, seed), Logits::kNone);
    if (!file.empty() && stopwatch.seconds() >= kLongContextSeconds) engine_->save_state(file);
  }

  void set_position(int64_t position) override {
    if (position == position_) return;
    position_ = position;
    engine_->evaluate(position_, {}, 0);
  }

  // The engine does not tell its routing, so experts count by their chance under an even one.
  [[nodiscard]] double streamed_bytes() const override {
    double bytes = 0;
    for (const MatrixUse& use : matrix_uses(model_)) {
      const double missed =
          1 - static_cast<double>(use.used) / static_cast<double>(use.tensor->count);
      bytes += static_cast<double>(use.tensor->bytes()) * (1 - std::pow(missed, last_tokens_));
    }
    return bytes;
  }

  [[nodiscard]] std::string path() const override { return engine_->path(); }

 private:
  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits,
                                  const ProductInspector& inspect) {
    pool_.park();
    last_tokens_ = std::ssize(tokens);
    const std::span<const float> rows =
        engine_->evaluate(position_, tokens, logit_rows(tokens, logits), inspect);
    position_ += last_tokens_;
    return rows;
  }

  // Empty if there is no folder for it.
  [[nodiscard]] std::filesystem::path state_file(int64_t depth, uint64_t seed) const {
    if (resources_.states.empty()) return {};
    std::string subject =
        fmt::format("{} {} {} {} {}", use_.id, model_.name, depth, seed, resources_.engine_options);
    for (const Tensor& tensor : model_.tensors) subject += tensor.format->name;
    return resources_.states / hash_of(subject);
  }

  [[nodiscard]] const Tensor* tensor_named(const std::string& name) const {
    return model_.find(model_.config.tied && name == "output.weight" ? "token_embd.weight" : name);
  }

  [[nodiscard]] static int64_t logit_rows(std::span<const int32_t> tokens, Logits logits) {
    return logits == Logits::kAll ? std::ssize(tokens) : logits == Logits::kLast ? 1 : 0;
  }

  // Null unless the product is of a tensor as the file has it, in a format that has a decoder.
  [[nodiscard]] const Tensor* checkable(const std::string& name,
                                        const EngineProduct& product) const {
    const Tensor* found = tensor_named(name);
    if (found == nullptr || found->k != product.k || found->rows != product.rows) return nullptr;
    const auto exists = [&](int32_t matrix) { return matrix >= 0 && matrix < found->count; };
    if (product.matrices.empty() || !std::ranges::all_of(product.matrices, exists)) return nullptr;
    return found->format->dequantize != nullptr ? found : nullptr;
  }

  static std::vector<const float*> inputs_of(const EngineProduct& product) {
    return rows_of(product.inputs, std::ssize(product.matrices), product.k);
  }

  // Both return whether the product could be checked.
  bool check_own(const EngineProduct& product) {
    const Tensor* weights = checkable(product.weights, product);
    const Tensor* gate = product.gate.empty() ? nullptr : checkable(product.gate, product);
    if (weights == nullptr || (gate == nullptr && !product.gate.empty())) return false;
    const auto estimate = [&](const Tensor& tensor) {
      return estimate_product(tensor, inputs_of(product), product.matrices, pool_,
                              use_.build->has_row_scales(*tensor.format, use_.repack));
    };
    const Estimate expected =
        gate != nullptr ? gated(estimate(*gate), estimate(*weights)) : estimate(*weights);
    pool_.park();
    check_against(expected, product.results);
    return true;
  }

  bool check_plugged(const EngineProduct& product, uint64_t seed) {
    const Tensor* weights = checkable(product.weights, product);
    if (weights == nullptr) return false;
    const auto variant = std::ranges::find(use_.plugged.kernels, weights->format, &Variant::format);
    if (variant == use_.plugged.kernels.end()) return false;
    check_slots_by_projection(*weights, inputs_of(product), product.matrices, product.results,
                              *variant->kernel, seed, pool_);
    pool_.park();
    return true;
  }

  const Model& model_;
  const GgmlUse& use_;
  CellResources& resources_;
  ThreadPool& pool_;
  std::shared_ptr<EngineProcess> engine_;
  int64_t position_ = 0;
  int64_t last_tokens_ = 1;
};

}  // namespace

std::shared_ptr<EngineProcess> start_engine(const GgmlBuild& build, const Model& model,
                                            EngineSetting setting, int copy) {
  struct Started {
    std::shared_ptr<MemoryFile> file;  // null where the user's own file serves
    std::optional<EngineProcess> engine;
  };
  const auto started = std::make_shared<Started>();
  if (model.synthetic() || model.is_slice()) started->file = file_of(model, copy);
  setting.model = started->file != nullptr ? started->file->path().string() : model.file->path();
  setting.vocabulary = model.config.vocabulary;
  return {started, &started->engine.emplace(build, std::move(setting))};
}

std::unique_ptr<ModelJob> make_ggml_model(const Model& model, std::shared_ptr<EngineProcess> engine,
                                          const GgmlUse& use, CellResources& resources) {
  return std::make_unique<GgmlModel>(model, std::move(engine), use, resources);
}

}  // namespace tb
