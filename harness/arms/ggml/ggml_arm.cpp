#include "arms/ggml/ggml_arm.h"

#include <unistd.h>

#include <algorithm>

#include "arms/ggml/ggml_model.h"
#include "ggml/plugin/protocol.h"
#include "ggml/products.h"
#include "ggml/shim/engine_protocol.h"
#include "machine/affinity.h"
#include "proof/checks/estimate.h"
#include "support/sizes.h"

namespace tb {
namespace {

class GgmlKernel final : public KernelJob {
 public:
  GgmlKernel(const shim::Library& library, const Tensor& weights, std::span<const float> input,
             CellResources& resources)
      : weights_(weights),
        input_(input),
        pool_(resources.pool),
        product_(library, weights, input, resources.arena) {}

  void run(int64_t matrix) override { product_.run(matrix); }
  void stage(int64_t begin, int64_t end) override { product_.quantize(begin, end); }
  [[nodiscard]] std::vector<Bytes> staged() const override { return {product_.activations()}; }
  void poison_output() override { poison(std::as_writable_bytes(product_.out())); }
  void check_margins() const override { product_.margins().check(); }

  void check(int64_t matrix, uint64_t /*seed*/) override {
    const auto inputs = rows_of(input_.data(), std::ssize(input_) / weights_.k, weights_.k);
    const std::vector matrices(inputs.size(), static_cast<int32_t>(matrix));
    check_against(estimate_product(weights_, inputs, matrices, pool_), product_.out().data());
  }

  [[nodiscard]] std::span<const std::byte> weights() const override {
    return {weights_.data, weights_.bytes()};
  }

 private:
  Tensor weights_;
  std::span<const float> input_;
  ThreadPool& pool_;
  DotProduct product_;
};

class GgmlExperts final : public ExpertJob {
 public:
  GgmlExperts(std::shared_ptr<LayerGraph> blocks, std::span<const ExpertTensors> layers, Arm& arm,
              ThreadPool& pool, bool row_scales, std::function<void()> before_work)
      : blocks_(std::move(blocks)),
        layers_(layers.begin(), layers.end()),
        arm_(arm),
        pool_(pool),
        row_scales_(row_scales),
        before_work_(std::move(before_work)) {}

  void run(size_t layer, const Routing& routing, const float* input, float* out) override {
    before_work_();
    blocks_->run(layer, routing, input, out);
  }

  // A build may fuse gate, up and the activation, so the block is checked in two halves. It runs
  // again for the values between them, since arms of one build may share a graph.
  void check(size_t layer, const Routing& routing, const float* input, const float* out,
             uint64_t /*seed*/) override {
    const auto& [gate, up, down] = layers_[layer];
    std::vector<float> repeated(routing.tokens() * gate.k);
    run(layer, routing, input, repeated.data());
    arm_.park();
    blocks_->margins().check();

    std::vector<const float*> inputs(routing.ids.size());
    for (int64_t slot = 0; slot < std::ssize(inputs); ++slot)
      inputs[slot] = input + slot / routing.used * gate.k;
    const auto estimate = [&](const Tensor& weights) {
      return estimate_product(weights, inputs, routing.ids, pool_, row_scales_);
    };
    check_against(gated(estimate(gate), estimate(up)), blocks_->gated());
    inputs = rows_of(blocks_->gated(), std::ssize(inputs), down.k);
    check_against(summed_over_experts(estimate(down), routing), out);
    pool_.park();
  }

  [[nodiscard]] Matrices weights(size_t layer, int64_t expert) const override {
    return {blocks_->matrix(layer, 0, expert), blocks_->matrix(layer, 1, expert),
            blocks_->matrix(layer, 2, expert)};
  }

  [[nodiscard]] std::string path() const override { return blocks_->path(); }

 private:
  std::shared_ptr<LayerGraph> blocks_;
  std::vector<ExpertTensors> layers_;
  Arm& arm_;
  ThreadPool& pool_;
  bool row_scales_;
  std::function<void()> before_work_;
};

class GgmlOp final : public OpJob {
 public:
  GgmlOp(shim::Library& library, const OpShape& shape, std::span<const Bytes> sources, Bytes result,
         CellResources& resources)
      : memory_(resources.arena),
        op_(make_single_op(library, shape, sources, result, resources.pool.size(), memory_)) {}

  void run() override { op_->run(); }
  void check_margins() const override { memory_.margins().check(); }

 private:
  BuildMemory memory_;
  std::unique_ptr<shim::SingleOp> op_;
};

// It works in this process at `kernel` and `gemm`, and in another at `model`.
class GgmlArm final : public Arm {
 public:
  GgmlArm(GgmlUse use, CellResources& resources)
      : use_(std::move(use)), resources_(resources), cpus_(resources.binding.cpus) {}

  ~GgmlArm() override { GgmlArm::park(); }
  GgmlArm(const GgmlArm&) = delete;
  GgmlArm& operator=(const GgmlArm&) = delete;

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<GgmlKernel>(*runtime().library, own_copy(weights), input, resources_);
  }

  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) override {
    start_threads();
    auto blocks = resources_.kept(key(), [&] {
      auto loaded = std::make_shared<LayerGraph>(*runtime_->library, resources_.pool.size(),
                                                 use_.repack, resources_.arena);
      for (const ExpertTensors& layer : layers)
        loaded->add_layer({own_copy(layer.gate), own_copy(layer.up), own_copy(layer.down)});
      return loaded;
    });
    return std::make_unique<GgmlExperts>(std::move(blocks), layers, *this, resources_.pool,
                                         use_.build->has_row_scales(*use_.format, use_.repack),
                                         [this] {
                                           if (runtime_->threads.held()) wake();
                                         });
  }

  std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) override {
    // The engine pads its context anyway, so one serves both phases.
    if (resources_.serves_several_cells)
      context = sizes::round_up<int64_t>(context, shim::kContextPadding);
    resources_.pool.park();
    auto engine = resources_.kept(key() + " " + std::to_string(context), [&] {
      return start_engine(*use_.build, model,
                          {.context = context,
                           .cpus = cpus_,
                           .repack = use_.repack,
                           .options = resources_.engine_options,
                           .small_pages = resources_.small_pages || use_.small_pages,
                           .environment = plug_in_environment()},
                          use_.copy);
    });
    engine_ = engine;
    return make_ggml_model(model, std::move(engine), use_, resources_);
  }

  std::unique_ptr<OpJob> load_op(const OpShape& shape, std::span<const Bytes> sources,
                                 Bytes result) override {
    start_threads();
    return std::make_unique<GgmlOp>(*runtime_->library, shape, sources, result, resources_);
  }

  [[nodiscard]] int process() const override {
    return engine_.expired() ? getpid() : thread_ids().front();
  }

  [[nodiscard]] const Format* format() const override { return use_.format; }

  [[nodiscard]] std::vector<int> thread_ids() const override {
    if (const auto engine = engine_.lock()) return engine->thread_ids();
    std::vector<int> threads = {gettid()};
    if (runtime_ != nullptr)
      std::ranges::copy(runtime_->threads.members(), std::back_inserter(threads));
    // Threads of an earlier, larger team may still be about.
    threads.resize(std::min(threads.size(), cpus_.size()));
    return threads;
  }

  void wake() override {
    resources_.pool.park();
    if (const auto engine = engine_.lock()) engine->resume();
    if (runtime_ == nullptr) return;
    pin_threads(thread_ids(), cpus_);
    runtime_->threads.release();
    runtime_->library->start_threads(resources_.pool.size());
  }

  void park() override {
    if (const auto engine = engine_.lock()) engine->stop();
    if (runtime_ == nullptr) return;
    runtime_->threads.hold();
    set_affinity({cpus_.front()});
  }

 private:
  [[nodiscard]] GgmlRuntime& runtime() const { return ggml_runtime(use_.build->module, use_.copy); }

  // The name under which a group of cells keeps this arm's graph or engine.
  [[nodiscard]] std::string key() const { return use_.id + " " + std::to_string(use_.copy); }

  [[nodiscard]] Environment plug_in_environment() const {
    if (use_.plugged.kernels.empty()) return {};
    Environment variables = environment_for(make_plug_in(*use_.build, use_.plugged));
    variables[TB_PLUG_QUIET] = "1";
    return variables;
  }

  void start_threads() {
    resources_.pool.park();
    runtime_ = &runtime();
    set_affinity(original_affinity());  // which new threads inherit
    runtime_->threads.add_started_by(
        [&] { runtime_->library->start_threads(resources_.pool.size()); });
    wake();
  }

  Tensor own_copy(const Tensor& tensor) { return resources_.store.plain(tensor, use_.copy); }

  GgmlUse use_;
  CellResources& resources_;
  std::vector<int> cpus_;
  GgmlRuntime* runtime_ = nullptr;       // once it has threads in this process
  std::weak_ptr<EngineProcess> engine_;  // owned by the job, and by its group of cells if any
};

}  // namespace

std::unique_ptr<Arm> make_ggml_arm(const GgmlUse& use, CellResources& resources) {
  return std::make_unique<GgmlArm>(use, resources);
}

}  // namespace tb
