// A workload set up for timing. Each level implements it over the arm interface.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "arms/arm.h"
#include "levels/meter.h"
#include "levels/model_work.h"
#include "levels/regimes.h"
#include "levels/slowdown.h"
#include "records/samples.h"
#include "support/stopwatch.h"

namespace tb {

// One of the `count` parts of a call.
struct Part {
  int index = 0;
  int count = 1;
};

// One arm's side of a trial.
class ArmTrial {
 public:
  virtual ~ArmTrial() = default;

  // The seconds that `calls` calls take. Within a round every arm gets the same input, and no
  // two calls do. The warm-up's rounds are negative. Throws ArmFault.
  virtual double time(int round, int64_t calls, Meter& meter) = 0;

  // Comes before the warm-up: reads what later rounds will read and the first will not.
  virtual void rehearse() {}

  // Whether `time_part` can take a call in several parts.
  [[nodiscard]] virtual bool divisible() const { return false; }

  // The seconds that a part of one call takes. Other arms may run between its parts.
  virtual double time_part(int round, Part /*part*/, Meter& meter) { return time(round, 1, meter); }

  // Comes before each `time` or `time_part`: evicts the weights if the arm could find them warm.
  virtual void cool_caches(bool /*divided*/) {}

  // The output check of a call that was timed, which spoils the profile. Throws ArmFault, and
  // returns the kinds of product that it could not check.
  virtual std::vector<std::string> check() = 0;

  [[nodiscard]] virtual Work work() const = 0;

  // Accumulates until cleared. Null where there is none.
  virtual Profile* profile() { return nullptr; }

  // Makes the round's call again, untimed. Empty unless the arm is a whole build in a model.
  virtual std::vector<OpTime> time_ops(int /*round*/) { return {}; }

  // As in Job.
  [[nodiscard]] virtual std::string path() const { return {}; }
};

// The seconds that `region` takes, with the meter counting.
template <class Region>
double time_region(Meter& meter, const Region& region) {
  meter.start();
  const Stopwatch stopwatch;
  region();
  const double seconds = stopwatch.seconds();
  meter.stop();
  return seconds;
}

class Trial {
 public:
  virtual ~Trial() = default;

  // Loads the arm, which like the trial must outlive the result.
  virtual std::unique_ptr<ArmTrial> enter(Arm& arm) = 0;

  // Whether a sample may be several calls. A model's is always one.
  [[nodiscard]] virtual bool repeats_calls() const { return true; }

  // The rounds of one lap through the workload; 0 leaves it to the budget.
  [[nodiscard]] virtual int fixed_rounds() const { return 0; }

  // What cooling the caches for a part takes. Every arm must be parked.
  virtual double eviction_seconds() { return 0; }

  // How many experts got each number of tokens, in an average call. Empty without routing.
  [[nodiscard]] virtual std::map<int64_t, double> experts_by_tokens() const { return {}; }
};

struct TrialSetting {
  uint64_t seed = 0;
  size_t dram_bytes = 0;  // as in Plan
  FilePaths files;

  [[nodiscard]] size_t ring_bytes(const Workload& workload) const {
    return dram_ring_bytes(dram_bytes, workload.team());
  }
};

// The workload's model with its weights, as a slice of `layers` unless that is 0.
std::shared_ptr<const Model> loaded_model(const Workload& workload, int64_t layers,
                                          const TrialSetting& setting, CellResources& resources);

std::unique_ptr<Trial> make_kernel_trial(const Workload&, const TrialSetting&, CellResources&);
std::unique_ptr<Trial> make_gemm_trial(const Workload&, const TrialSetting&, CellResources&);
std::unique_ptr<Trial> make_model_trial(const Workload&, const TrialSetting&, CellResources&);
std::unique_ptr<Trial> make_op_trial(const Workload&, const TrialSetting&, CellResources&);

inline std::unique_ptr<Trial> make_trial(const Workload& workload, const TrialSetting& setting,
                                         CellResources& resources) {
  if (workload.op() != nullptr) return make_op_trial(workload, setting, resources);
  if (workload.level() == Level::kKernel) return make_kernel_trial(workload, setting, resources);
  if (workload.level() == Level::kGemm) return make_gemm_trial(workload, setting, resources);
  return make_model_trial(workload, setting, resources);
}

}  // namespace tb
