// One side of a comparison, as the levels see it.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "foreign/foreign.h"
#include "machine/float_control.h"
#include "machine/memory.h"
#include "machine/memory_policy.h"
#include "machine/placement.h"
#include "machine/thread_pool.h"
#include "model/engine.h"
#include "model/model.h"
#include "model/profile.h"
#include "model/routing.h"
#include "model/tensor.h"
#include "model/weight_store.h"
#include "records/workload.h"

namespace tb {

// What the arms of one cell share. An arm may bring its own threads and memory instead.
struct CellResources {
  CellResources(Binding where, Arena& memory)
      : binding(std::move(where)),
        bound_memory(binding.nodes),
        pool(binding.cpus),
        arena(memory),
        store(memory) {}

  // What `make` returns, as a shared pointer. For a group of cells it is made once.
  template <class Make>
  auto kept(const std::string& key, const Make& make) {
    if (!serves_several_cells) return make();
    std::shared_ptr<void>& thing = things[key];
    if (thing == nullptr) thing = make();
    return std::static_pointer_cast<typename decltype(make())::element_type>(thing);
  }

  Binding binding;
  BoundMemory bound_memory;  // which a build's threads and engine inherit
  ThreadPool pool;
  Arena& arena;
  WeightStore store;
  BuildOptions engine_options;        // of the cell's model
  bool small_pages = false;           // for the weights in every build's engine
  bool serves_several_cells = false;  // all of them on the same weights
  std::filesystem::path states;       // a folder for what engines keep between passes, if any
  std::map<std::string, std::shared_ptr<void>> things;
};

class Job {
 public:
  virtual ~Job() = default;

  // Which of its routes an arm that has several took, such as "repacked".
  [[nodiscard]] virtual std::string path() const { return {}; }

  // Whether its calls report their progress, and so can run as a DividedCall.
  [[nodiscard]] virtual bool divisible() const { return false; }

  // Accumulates until cleared. Null if the arm cannot tell.
  virtual Profile* profile() { return nullptr; }
};

// The matrix routine alone, with its activations already prepared.
class KernelJob : public Job {
 public:
  // Multiplies by one of the tensor's matrices.
  virtual void run(int64_t matrix) = 0;

  // Quantizes and prepares these tokens of the input anew.
  virtual void stage(int64_t begin, int64_t end) = 0;

  // All that `stage` writes. Each piece has a margin after it.
  [[nodiscard]] virtual std::vector<Bytes> staged() const = 0;

  // Poisons what `run` writes.
  virtual void poison_output() = 0;

  // Both throw ArmFault: for a write outside the job's buffers, and for a wrong result of the last
  // run, which was by `matrix` and on the input as it is now.
  virtual void check_margins() const = 0;
  virtual void check(int64_t matrix, uint64_t seed) = 0;

  // All the matrices, as the arm reads them.
  [[nodiscard]] virtual std::span<const std::byte> weights() const = 0;
};

struct ExpertTensors {
  Tensor gate, up, down;
};

class ExpertJob : public Job {
 public:
  // Adds the block's result to `out`. All that the kernel needs per call happens inside.
  virtual void run(size_t layer, const Routing& routing, const float* input, float* out) = 0;

  // Throws ArmFault unless the last run, which had these arguments and began with zeros in `out`,
  // was right.
  virtual void check(size_t layer, const Routing& routing, const float* input, const float* out,
                     uint64_t seed) = 0;

  // One expert's three matrices, as the arm reads them.
  using Matrices = std::array<std::span<const std::byte>, 3>;
  [[nodiscard]] virtual Matrices weights(size_t layer, int64_t expert) const = 0;
};

// An engine that takes this long to evaluate its context keeps the result for the whole run.
inline constexpr double kLongContextSeconds = 1;

class ModelJob : public Job {
 public:
  // Appends the tokens. The logits stay valid until the next call.
  virtual std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits) = 0;

  // Evaluates the tokens and checks each matrix product. `timed` is what a timed call gave for them
  // at this position. Throws ArmFault, and returns the kinds of product that it could not check.
  virtual std::vector<std::string> check(std::span<const int32_t> tokens, Logits logits,
                                         std::span<const float> timed, uint64_t seed) = 0;

  // Fills the KV cache up to `depth`, without evaluating any token if the engine allows that.
  virtual void fill_context(int64_t depth, uint64_t seed) = 0;

  virtual void set_position(int64_t position) = 0;

  // Evaluates the tokens and tells where the time went. Empty if the engine cannot.
  virtual std::vector<OpTime> time_ops(std::span<const int32_t> /*tokens*/, Logits /*logits*/) {
    return {};
  }

  // The weight bytes that the last call of `evaluate` streamed.
  [[nodiscard]] virtual double streamed_bytes() const = 0;

  // Where they lie. Empty if that is in another process.
  [[nodiscard]] virtual std::vector<std::span<const std::byte>> streamed_weights() const {
    return {};
  }
};

// One op, on the buffers that it was loaded with.
class OpJob : public Job {
 public:
  virtual void run() = 0;

  // Throws ArmFault for a write outside the job's own buffers.
  virtual void check_margins() const = 0;
};

// Loading packs the weights and is never timed. The resources and the tensors outlive the job.
class Arm {
 public:
  virtual ~Arm() = default;

  // `input` is a row of weights.k floats for each token. It outlives the job, and is read by
  // `stage`.
  virtual std::unique_ptr<KernelJob> load_kernel(const Tensor& weights,
                                                 std::span<const float> input) = 0;
  virtual std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> layers) = 0;
  virtual std::unique_ptr<ModelJob> load_model(const Model& model, int64_t context) = 0;

  // Only for a whole build.
  virtual std::unique_ptr<OpJob> load_op(const OpShape& shape, std::span<const Bytes> /*sources*/,
                                         Bytes /*result*/) {
    throw std::logic_error("an arm was given the op " + shape.op);
  }

  // The process that holds its weights. In this one they all lie in the arena.
  [[nodiscard]] virtual int process() const { return getpid(); }

  // The format of the layers that it wants; null for the cell's.
  [[nodiscard]] virtual const Format* format() const { return nullptr; }

  // The kernel ids of the threads that do its work. Loading may start them.
  [[nodiscard]] virtual std::vector<int> thread_ids() const = 0;

  // The floating-point control state of each thread that other arms use too. The arm is awake.
  virtual std::vector<FloatControl> float_controls() { return {FloatControl::current()}; }

  // What the runtime of its language has done so far, if it has one.
  [[nodiscard]] virtual RuntimeCounts runtime_counts() const { return {}; }

  // Returns once its threads are asleep.
  virtual void park() = 0;

  // Returns once they are ready for work again, so that no sample pays for waking them.
  virtual void wake() {}

  // A planted slowdown: the levels make each of its timed calls take so much longer.
  int slower_percent = 0;

  // Where an op has no reference, the other arms of its cell must agree with this one.
  bool is_baseline = false;
};

}  // namespace tb
