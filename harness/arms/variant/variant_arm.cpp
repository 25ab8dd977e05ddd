#include "arms/variant/variant_arm.h"

#include <algorithm>
#include <utility>

#include "proof/checks/projection.h"
#include "proof/checks/repeat.h"
#include "support/sizes.h"
#include "variants/foreign_code.h"
#include "variants/registry.h"

namespace tb {
namespace {

class VariantKernel final : public KernelJob {
 public:
  VariantKernel(const Matrix& matrix, Tensor weights, std::span<const float> input,
                CellResources& resources)
      : matrix_(matrix),
        kernel_(*matrix.kernel),
        weights_(std::move(weights)),
        input_(input),
        pool_(resources.pool) {
    const int64_t k = matrix.k;
    const int64_t tokens = std::ssize(input) / k;
    const auto allocate = [&](size_t bytes, const char* name) {
      const Bytes buffer = margins_.allocate(resources.arena, bytes, name);
      poison(buffer);
      return buffer;
    };
    const size_t row_bytes = matrix.activations->row_bytes(k);
    quantized_ = allocate(tokens * row_bytes, "quantized activations");
    for (int64_t t = 0; t < tokens; ++t) rows_.push_back(&quantized_[t * row_bytes]);
    out_ = allocate(tokens * matrix.rows * sizeof(float), "output");
    if (kernel_.prepare != nullptr)
      prepared_ = allocate(kernel_.prepared_bytes(tokens, k), "prepared activations");
    if (kernel_.scratch_bytes != nullptr)
      scratch_ = allocate(kernel_.scratch_bytes(tokens, k), "scratch");
    product_ = {
        .rows = matrix.rows,
        .k = k,
        .row_end = matrix.rows,
        .tokens = {tokens, rows_.data()},
        .prepared = prepared_.data(),
        .out = reinterpret_cast<float*>(out_.data()),
        .out_stride = matrix.rows,
        .scratch = scratch_.data(),
    };
  }

  void run(int64_t matrix) override {
    product_.weights = matrix_.expert(matrix);
    kernel_.multiply(&product_);
  }

  void stage(int64_t begin, int64_t end) override {
    const int64_t k = matrix_.k;
    for (int64_t t = begin; t < end; ++t)
      matrix_.quantizer->quantize(&input_[t * k],
                                  &quantized_[t * matrix_.activations->row_bytes(k)], k);
    if (kernel_.prepare == nullptr) return;
    const int64_t granule = kernel_.token_granule;
    kernel_.prepare(product_.tokens, k, begin / granule * granule,
                    std::min(sizes::round_up(end, granule), product_.tokens.count),
                    prepared_.data());
  }

  [[nodiscard]] std::vector<Bytes> staged() const override {
    return kernel_.prepare != nullptr ? std::vector{quantized_, prepared_}
                                      : std::vector{quantized_};
  }

  void poison_output() override {
    poison(out_);
    if (!scratch_.empty()) poison(scratch_);
  }

  void check_margins() const override { margins_.check(); }

  void check(int64_t matrix, uint64_t seed) override {
    check_by_projection({one_matrix(weights_, matrix),
                         rows_of(input_.data(), product_.tokens.count, matrix_.k), product_.out},
                        kernel_, seed, pool_);
  }

  [[nodiscard]] std::span<const std::byte> weights() const override {
    return {matrix_.data, matrix_.bytes()};
  }

 private:
  Matrix matrix_;
  const tb_kernel& kernel_;
  Tensor weights_;
  std::span<const float> input_;
  ThreadPool& pool_;
  Margins margins_;
  Bytes quantized_, prepared_, scratch_, out_;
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

  void check(size_t layer, const Routing& routing, const float* input, const float* out,
             uint64_t seed) override {
    const Matrix& gate = layers_[layer].gate;
    std::vector<float> repeated(routing.tokens() * gate.k);
    check_each_product(multiplier_, *gate.kernel, seed,
                       [&] { run(layer, routing, input, repeated.data()); });
    require_same_output({out, repeated.size()}, repeated);
  }

  [[nodiscard]] Matrices weights(size_t layer, int64_t expert) const override {
    const ExpertWeights& own = layers_[layer];
    return {own.gate.bytes_of(expert), own.up.bytes_of(expert), own.down.bytes_of(expert)};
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
  VariantModel(const Model& model, const tb_kernel& own, CellResources& resources,
               const EngineOptions& options)
      : model_(model), own_(own), engine_(model, resources.pool, resources.store, options) {}

  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) override {
    return engine_.evaluate(tokens, logits);
  }

  std::vector<std::string> check(std::span<const int32_t> tokens, Logits logits,
                                 std::span<const float> timed, uint64_t seed) override {
    // A recurrent state goes back to the start only.
    const bool repeatable = !model_.config.hybrid() || engine_.position() == 0;
    std::span<const float> repeated;
    check_each_product(engine_.multiplier(), own_, seed,
                       [&] { repeated = evaluate(tokens, logits); });
    if (repeatable) require_same_output(timed, repeated);
    return {};
  }

  void fill_context(int64_t depth, uint64_t seed) override { engine_.fill_context(depth, seed); }

  void set_position(int64_t position) override { engine_.set_position(position); }

  [[nodiscard]] double streamed_bytes() const override {
    size_t bytes = 0;
    for (const auto& matrix : streamed_weights()) bytes += matrix.size();
    return static_cast<double>(bytes);
  }

  [[nodiscard]] std::vector<std::span<const std::byte>> streamed_weights() const override {
    return engine_.streamed_weights();
  }

  Profile* profile() override { return &engine_.profile(); }

  [[nodiscard]] bool divisible() const override { return true; }

 private:
  const Model& model_;
  const tb_kernel& own_;
  Engine engine_;
};

class VariantArm final : public Arm {
 public:
  VariantArm(VariantUse use, CellResources& resources)
      : use_(std::move(use)),
        resources_(resources),
        copy_(use_.unshared ? resources.store.unshared_copy() : use_.copy) {}

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<VariantKernel>(bind(weights), weights, input, resources_);
  }

  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) override {
    std::vector<ExpertWeights> bound;
    for (const ExpertTensors& layer : layers) {
      bound.push_back({bind(layer.gate), bind(layer.up), bind(layer.down)});
    }
    return std::make_unique<VariantExperts>(std::move(bound), use_.grouping, resources_.pool);
  }

  std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) override {
    const auto choose = [own = use_.variant](const Format& format) {
      return &format == own.format ? own : best_variant_if_any(format);
    };
    // A file's plain weights are copied too. Where they are mapped they lie on small pages, which
    // would put them behind an arm whose packed weights lie on huge ones.
    const int copy = model.synthetic() || use_.unshared ? copy_ : copy_ + 1;
    return std::make_unique<VariantModel>(model, *use_.variant.kernel, resources_,
                                          EngineOptions{choose, copy, context, use_.grouping,
                                                        kv_types_of(resources_.engine_options)});
  }

  [[nodiscard]] std::vector<int> thread_ids() const override {
    return resources_.pool.thread_ids();
  }

  std::vector<FloatControl> float_controls() override {
    std::vector<FloatControl> states(resources_.pool.size());
    resources_.pool.run([&](int thread) { states[thread] = FloatControl::current(); });
    return states;
  }

  [[nodiscard]] RuntimeCounts runtime_counts() const override {
    const ForeignCode* foreign = foreign_code_of(*use_.variant.kernel);
    return foreign != nullptr && foreign->counts != nullptr ? foreign->counts() : RuntimeCounts{};
  }

  void park() override { resources_.pool.park(); }

  void wake() override {
    resources_.pool.run([](int /*thread*/) {});
  }

 private:
  Matrix bind(const Tensor& tensor) { return resources_.store.bind(tensor, use_.variant, copy_); }

  VariantUse use_;
  CellResources& resources_;
  int copy_;
};

}  // namespace

std::unique_ptr<Arm> make_variant_arm(VariantUse use, CellResources& resources) {
  return std::make_unique<VariantArm>(std::move(use), resources);
}

}  // namespace tb
