// What each arm does to a model's output. Nothing here is timed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arms/arm.h"
#include "levels/trial.h"
#include "model/quality.h"

namespace tb {

struct ArmPair {
  int baseline = 0;
  int candidate = 0;
};

// Whitespace- or comma-separated integers. Throws InputError naming the line of a bad one.
std::vector<int32_t> read_token_ids(const std::filesystem::path& path, int64_t vocabulary);

// Runs the arms that `pairs` name through the path of the workload's phase: one batch for prefill,
// token by token for decode. A file runs whole, since a slice of it predicts nothing.
// `on_arm` is told which arm is about to run, or -1.
Quality check_quality(const Workload& workload, const QualitySetting& quality,
                      const TrialSetting& setting, CellResources& resources,
                      std::span<Arm* const> arms, std::span<const ArmPair> pairs,
                      void (*on_arm)(int));

}  // namespace tb
