// A kind of arm that the harness has never heard of, added by this file alone.
// "toy:floats" decodes each row and multiplies in floats. "toy:short" leaves out the last row of
// any matrix that is larger than those of its proof.
#include <numeric>
#include "arms/kind.h"
#include "machine/topology.h"
#include "model/synthetic.h"
#include "proof/checks/estimate.h"
#include "proof/checks/product.h"

namespace tb {
namespace {

constexpr int64_t kProvedRows = 4;

class ToyKernel final : public KernelJob {
 public:
  ToyKernel(Tensor weights, std::span<const float> input, bool is_short, CellResources& resources)
      : weights_(std::move(weights)),
        input_(input),
        tokens_(std::ssize(input) / weights_.k),
        rows_(weights_.rows - (is_short && weights_.rows > kProvedRows ? 1 : 0)),
        pool_(resources.pool),
        staged_(margins_.allocate(resources.arena, input.size_bytes(), "activations")),
        out_(margins_.allocate(resources.arena, tokens_ * weights_.rows * sizeof(float),
                               "output")) {}

  void run(int64_t matrix) override {
    std::vector<float> row(weights_.k);
    const auto* staged = reinterpret_cast<const float*>(staged_.data());
    for (int64_t r = 0; r < rows_; ++r) {
      weights_.format->dequantize(weights_.row(matrix * weights_.rows + r), row.data(), weights_.k);
      for (int64_t t = 0; t < tokens_; ++t)
        out()[t * weights_.rows + r] =
            std::inner_product(row.begin(), row.end(), staged + t * weights_.k, 0.0F);
    }
  }

  void stage(int64_t /*begin*/, int64_t /*end*/) override {
    std::ranges::copy(std::as_bytes(input_), staged_.begin());
  }

  void check(int64_t matrix, uint64_t /*seed*/) override {
    const std::vector matrices(tokens_, static_cast<int32_t>(matrix));
    check_against(
        estimate_product(weights_, rows_of(input_.data(), tokens_, weights_.k), matrices, pool_),
        out());
  }

  std::vector<Bytes> staged() const override { return {staged_}; }
  void poison_output() override { poison(out_); }
  void check_margins() const override { margins_.check(); }
  std::span<const std::byte> weights() const override { return {weights_.data, weights_.bytes()}; }

 private:
  float* out() { return reinterpret_cast<float*>(out_.data()); }

  Tensor weights_;
  std::span<const float> input_;
  int64_t tokens_;
  int64_t rows_;
  ThreadPool& pool_;
  Margins margins_;
  Bytes staged_, out_;
};

class ToyArm final : public Arm {
 public:
  ToyArm(bool is_short, CellResources& resources) : short_(is_short), resources_(resources) {}

  std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                         std::span<const float> input) override {
    return std::make_unique<ToyKernel>(weights, input, short_, resources_);
  }

  // `why_unfit` keeps it out of these levels.
  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> /*layers*/) override {
    return {};
  }
  std::unique_ptr<ModelJob> load_model(const Model& /*model*/, int64_t /*context*/) override {
    return {};
  }

  std::vector<int> thread_ids() const override { return resources_.pool.thread_ids(); }
  void park() override {}

 private:
  bool short_;
  CellResources& resources_;
};

class ToyKind final : public ArmKind {
 public:
  std::string name() const override { return "toy"; }

  size_t path_length(std::string_view rest) const override {
    return std::min(rest.find(':'), rest.size());
  }

  std::vector<ArmChoice> resolve(const ArmId& id, const Format& format,
                                 const ArmContext& /*context*/) const override {
    if (id.path != "floats" && id.path != "short") throw InputError(id.text() + ": no such toy");
    return {reopen(id, format, {})};
  }

  ArmChoice reopen(const ArmId& typed, const Format& format,
                   const FilePaths& /*files*/) const override {
    ArmId id = typed;
    id.format = format.name;
    const ArmInfo info{.id = id,
                       .variant = id.code().text(),
                       .tier = "scalar",
                       .exactness = Exactness::kReordered,
                       .activations = "f32",
                       .layout = "plain",
                       .source_hash = id.path};
    return {this, info, &format};
  }

  std::vector<Proof> prove(std::span<const ArmChoice> arms, uint64_t seed,
                           const ProofOptions& options) const override {
    std::vector<Proof> proofs;
    for (const ArmChoice& arm : arms) {
      const auto checks = [&](Proof& /*proof*/, const Announce& announce) {
        announce("a small product");
        Arena arena;
        CellResources resources(binding_of({}), arena);
        std::vector<float> input(256);
        fill_gaussian(input, seed);
        const auto job =
            instantiate(arm, resources, false)
                ->load_kernel(synthetic_tensor(*arm.format, 256, kProvedRows, 1, seed, arena),
                              input);
        job->stage(0, 1);
        job->run(0);
        job->check(0, seed);
      };
      proofs.push_back(prove_with({.id = arm.info.variant}, checks, seed));
      if (options.on_done) options.on_done(proofs.back());
    }
    return proofs;
  }

  std::string why_unfit(const ArmChoice& /*arm*/, const Workload& workload) const override {
    return workload.level() == Level::kKernel ? "" : "a toy has only a matrix routine";
  }

  std::unique_ptr<Arm> instantiate(const ArmChoice& arm, CellResources& resources,
                                   bool /*control*/) const override {
    return std::make_unique<ToyArm>(arm.info.id.path == "short", resources);
  }
};

const ToyKind kToyKind;

// Its row in the table of kinds.
const ArmKind* const kToyRow = arm_kinds().emplace_back(&kToyKind);

}  // namespace
}  // namespace tb
