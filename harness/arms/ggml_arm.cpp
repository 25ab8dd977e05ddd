#include "arms/ggml_arm.h"

#include <unistd.h>

#include <algorithm>

#include "arms/ggml_model.h"
#include "ggml/products.h"
#include "ggml/shim/engine_protocol.h"
#include "machine/affinity.h"
#include "support/sizes.h"

namespace tb {
namespace {

class GgmlKernel final : public KernelJob {
 public:
  GgmlKernel(const shim::Library& library, const Tensor& weights, std::span<const float> input,
             Arena& arena)
      : weights_(weights.data, weights.bytes()), product_(library, weights, input, arena) {}

  void run(int64_t matrix) override { product_.run(matrix); }

  [[nodiscard]] std::span<const std::byte> weights() const override { return weights_; }

 private:
  std::span<const std::byte> weights_;
  DotProduct product_;
};

class GgmlExperts final : public ExpertJob {
 public:
  GgmlExperts(std::shared_ptr<GraphBlocks> blocks, size_t expert_bytes,
              std::function<void()> before_work)
      : blocks_(std::move(blocks)),
        expert_bytes_(expert_bytes),
        before_work_(std::move(before_work)) {}

  void run(size_t layer, const Routing& routing, const float* input, float* out) override {
    before_work_();
    blocks_->run(layer, routing, input, out);
  }

  [[nodiscard]] size_t expert_bytes() const override { return expert_bytes_; }

  Profile* profile() override { return nullptr; }

  [[nodiscard]] std::string path() const override { return blocks_->path(); }

 private:
  std::shared_ptr<GraphBlocks> blocks_;
  size_t expert_bytes_;
  std::function<void()> before_work_;
};

std::vector<int> cpus_of(const ThreadPool& pool) {
  std::vector<int> cpus;
  for (const int thread : pool.thread_ids()) cpus.push_back(current_affinity(thread).front());
  return cpus;
}

// It works in this process at `kernel` and `gemm`, and in another at `model`.
class GgmlArm final : public Arm {
 public:
  GgmlArm(const ArmChoice& choice, Bench& bench, int copy)
      : build_(choice.ggml),
        format_(choice.variant.format),
        key_(choice.id() + " " + std::to_string(copy)),
        repack_(choice.ggml_repacks),
        bench_(bench),
        copy_(copy),
        cpus_(cpus_of(bench.pool)) {}

  ~GgmlArm() override { rest(); }
  GgmlArm(const GgmlArm&) = delete;
  GgmlArm& operator=(const GgmlArm&) = delete;

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<GgmlKernel>(*ggml_runtime(build_->module, copy_).library,
                                        own_copy(weights), input, bench_.arena);
  }

  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) override {
    start_threads();
    auto blocks = bench_.kept(key_, [&] {
      auto loaded = std::make_shared<GraphBlocks>(*runtime_->library, bench_.pool.size(), repack_,
                                                  bench_.arena);
      for (const ExpertTensors& layer : layers)
        loaded->add_layer(own_copy(layer.gate), own_copy(layer.up), own_copy(layer.down));
      return loaded;
    });
    const ExpertTensors& layer = layers.front();
    return std::make_unique<GgmlExperts>(
        std::move(blocks),
        layer.gate.matrix_bytes() + layer.up.matrix_bytes() + layer.down.matrix_bytes(), [this] {
          if (runtime_->team.held()) wake();
        });
  }

  std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) override {
    // The engine pads its context anyway, so one serves both phases.
    if (bench_.serves_several_cells)
      context = sizes::round_up<int64_t>(context, shim::kContextPadding);
    bench_.pool.park();
    auto engine = bench_.kept(key_ + " " + std::to_string(context), [&] {
      return start_engine(*build_, model, {.context = context, .cpus = cpus_, .repack = repack_},
                          copy_);
    });
    auto job =
        std::make_unique<GgmlModel>(model, std::move(engine), [this] { bench_.pool.park(); });
    engine_ = job->engine();
    return job;
  }

  [[nodiscard]] const Format* format() const override { return format_; }

  [[nodiscard]] std::vector<int> thread_ids() const override {
    if (const auto engine = engine_.lock()) return engine->thread_ids();
    std::vector<int> threads = {gettid()};
    if (runtime_ != nullptr)
      std::ranges::copy(runtime_->team.members(), std::back_inserter(threads));
    // Threads of an earlier, larger team may still be about.
    threads.resize(std::min(threads.size(), cpus_.size()));
    return threads;
  }

  void wake() override {
    bench_.pool.park();
    if (const auto engine = engine_.lock()) engine->resume();
    if (runtime_ == nullptr) return;
    pin_threads(thread_ids(), cpus_);
    runtime_->team.release();
    runtime_->library->rouse(bench_.pool.size());
  }

  void park() override { rest(); }

 private:
  void rest() {
    if (const auto engine = engine_.lock()) engine->stop();
    if (runtime_ == nullptr) return;
    runtime_->team.hold();
    set_affinity({cpus_.front()});
  }

  void start_threads() {
    bench_.pool.park();
    runtime_ = &ggml_runtime(build_->module, copy_);
    set_affinity(original_affinity());  // which new threads inherit
    runtime_->team.recruit([&] { runtime_->library->rouse(bench_.pool.size()); });
    wake();
  }

  Tensor own_copy(const Tensor& tensor) { return bench_.store.plain(tensor, copy_); }

  std::shared_ptr<const GgmlBuild> build_;
  const Format* format_;
  std::string key_;  // of what the bench keeps for it
  bool repack_;
  Bench& bench_;
  int copy_;
  std::vector<int> cpus_;
  GgmlRuntime* runtime_ = nullptr;  // once it has threads in this process
  std::weak_ptr<EngineProcess> engine_;
};

}  // namespace

std::unique_ptr<Arm> make_ggml_arm(const ArmChoice& choice, Bench& bench, int copy) {
  return std::make_unique<GgmlArm>(choice, bench, copy);
}

}  // namespace tb
