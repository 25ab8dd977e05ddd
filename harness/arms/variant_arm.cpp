#include "arms/variant_arm.h"

#include <algorithm>
#include <utility>

#include "variants/registry.h"

namespace tb {
namespace {

class VariantKernel final : public KernelJob {
 public:
  VariantKernel(const Matrix& matrix, std::span<const float> input, Arena& arena)
      : matrix_(matrix) {
    const tb_kernel& kernel = *matrix.kernel;
    const int64_t k = matrix.k;
    const int64_t tokens = std::ssize(input) / k;
    const size_t row_bytes = matrix.activations->row_bytes(k);
    std::byte* quantized = arena.allocate(tokens * row_bytes);
    for (int64_t t = 0; t < tokens; ++t) {
      matrix.quantizer->quantize(&input[t * k], quantized + t * row_bytes, k);
      rows_.push_back(quantized + t * row_bytes);
    }
    product_ = {
        .rows = matrix.rows,
        .k = k,
        .row_end = matrix.rows,
        .tokens = {tokens, rows_.data()},
        .out = reinterpret_cast<float*>(arena.allocate(tokens * matrix.rows * sizeof(float))),
        .out_stride = matrix.rows,
    };
    if (kernel.prepare != nullptr) {
      void* prepared = arena.allocate(kernel.prepared_bytes(tokens, k));
      kernel.prepare(product_.tokens, k, 0, tokens, prepared);
      product_.prepared = prepared;
    }
    if (kernel.scratch_bytes != nullptr) {
      product_.scratch = arena.allocate(kernel.scratch_bytes(tokens, k));
    }
  }

  void run(int64_t matrix) override {
    product_.weights = matrix_.expert(matrix);
    matrix_.kernel->multiply(&product_);
  }

  [[nodiscard]] std::span<const std::byte> weights() const override {
    return {matrix_.data, matrix_.bytes()};
  }

 private:
  Matrix matrix_;
  std::vector<const void*> rows_;
  tb_product product_{};
};

class VariantExperts final : public ExpertJob {
 public:
  VariantExperts(std::vector<ExpertWeights> layers, Grouping grouping, ThreadPool& pool)
      : layers_(std::move(layers)), grouping_(grouping), multiplier_(pool), block_(multiplier_) {}

  void run(size_t layer, const Routing& routing, const float* input, float* out) override {
    block_.run(layers_[layer], routing, input, out, grouping_);
  }

  [[nodiscard]] size_t expert_bytes() const override {
    const ExpertWeights& layer = layers_.front();
    return layer.gate.stride + layer.up.stride + layer.down.stride;
  }

  Profile* profile() override { return &multiplier_.profile(); }

  [[nodiscard]] bool divisible() const override { return true; }

 private:
  std::vector<ExpertWeights> layers_;
  Grouping grouping_;
  Multiplier multiplier_;
  ExpertBlock block_;
};

class VariantModel final : public ModelJob {
 public:
  VariantModel(const Model& model, Bench& bench, const EngineOptions& options)
      : model_(model), choose_(options.choose), engine_(model, bench.pool, bench.store, options) {}

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override {
    return engine_.evaluate(tokens, logits);
  }

  void fill_context(int64_t depth, uint64_t seed) override { engine_.fill_context(depth, seed); }

  void set_position(int64_t position) override { engine_.set_position(position); }

  [[nodiscard]] double streamed_bytes() const override {
    const double visited = share_of_experts_visited();
    double bytes = 0;
    for (const MatrixUse& use : matrix_uses(model_)) {
      const Tensor& tensor = *use.tensor;
      const size_t stored = tensor.format->has_kernels()
                                ? packed_bytes(tensor, *choose_(*tensor.format).kernel)
                                : tensor.bytes();
      bytes += static_cast<double>(stored) * (tensor.count > 1 ? visited : 1);
    }
    return bytes;
  }

  Profile* profile() override { return &engine_.profile(); }

  [[nodiscard]] bool divisible() const override { return true; }

 private:
  [[nodiscard]] double share_of_experts_visited() const {
    double visited = 0;
    double all = 0;
    for (const Routing& routing : engine_.routing()) {
      visited +=
          static_cast<double>(routing.experts - std::ranges::count(routing.tokens_per_expert(), 0));
      all += static_cast<double>(routing.experts);
    }
    return all > 0 ? visited / all : 1;
  }

  const Model& model_;
  VariantChoice choose_;
  Engine engine_;
};

class VariantArm final : public Arm {
 public:
  VariantArm(ArmChoice choice, Bench& bench, int copy)
      : choice_(std::move(choice)),
        bench_(bench),
        copy_(choice_.repacked ? bench.store.unshared_copy() : copy) {}

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<VariantKernel>(bind(weights), input, bench_.arena);
  }

  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) override {
    std::vector<ExpertWeights> bound;
    for (const ExpertTensors& layer : layers) {
      bound.push_back({bind(layer.gate), bind(layer.up), bind(layer.down)});
    }
    return std::make_unique<VariantExperts>(std::move(bound), choice_.grouping, bench_.pool);
  }

  std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) override {
    const auto choose = [own = choice_.variant](const Format& format) {
      return &format == own.format ? own : best_variant(format);
    };
    // Read where it is mapped, a file's plain layout would have small pages and its rivals huge
    // ones.
    const int copy = model.synthetic() || choice_.repacked ? copy_ : copy_ + 1;
    return std::make_unique<VariantModel>(model, bench_,
                                          EngineOptions{choose, copy, context, choice_.grouping});
  }

  [[nodiscard]] std::vector<int> thread_ids() const override { return bench_.pool.thread_ids(); }

  void park() override { bench_.pool.park(); }

  void wake() override {
    bench_.pool.run([](int /*thread*/) {});
  }

 private:
  Matrix bind(const Tensor& tensor) { return bench_.store.bind(tensor, choice_.variant, copy_); }

  ArmChoice choice_;
  Bench& bench_;
  int copy_;
};

}  // namespace

std::unique_ptr<Arm> make_variant_arm(ArmChoice choice, Bench& bench, int copy) {
  return std::make_unique<VariantArm>(std::move(choice), bench, copy);
}

}  // namespace tb
