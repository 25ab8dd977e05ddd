// Rough estimates of a cell's time and memory. They shape the plan, and no result depends on them.
#pragma once

#include <map>
#include <span>
#include <string>

#include "scenario/request.h"

namespace tb {

// Multiply-accumulates per second on one core, by phase.
using ArmSpeed = std::map<Phase, double>;

class Costs {
 public:
  Costs(const Request& request, std::map<std::string, ArmSpeed> speeds, size_t dram_bytes)
      : request_(request), speeds_(std::move(speeds)), dram_bytes_(dram_bytes) {}

  [[nodiscard]] bool knows(const std::string& arm) const { return speeds_.contains(arm); }

  [[nodiscard]] double call_seconds(const Workload& workload, const std::string& arm) const;

  // One pass over the cell, with its set-up.
  [[nodiscard]] double visit_seconds(const Cell& cell) const;

  // The same for each cell of a finished plan, as a mean over the passes: the cells of a group
  // share their set-up, and the slow rivals of a target retire.
  [[nodiscard]] std::vector<double> mean_visit_seconds(const Plan& plan) const;

  [[nodiscard]] double quality_seconds(const Cell& cell) const;

  [[nodiscard]] double memory_bytes(const Cell& cell) const;

  [[nodiscard]] size_t dram_bytes() const { return dram_bytes_; }
  // That of the workload's own threads.
  [[nodiscard]] double ring_bytes(const Workload& w) const;

 private:
  [[nodiscard]] Cell without_slow_rivals(Cell cell, std::span<const std::string> rival_ids) const;
  [[nodiscard]] Model model_of(const Workload& workload) const;
  [[nodiscard]] ArmOverhead overhead_of(const Cell& cell, const CellArm& arm, double bytes) const;
  [[nodiscard]] double set_up_seconds(const Cell& cell) const;
  [[nodiscard]] double check_seconds(const Cell& cell) const;
  [[nodiscard]] double plain_bytes(const Workload& workload) const;
  [[nodiscard]] double weight_bytes(const Cell& cell) const;

  const Request& request_;
  std::map<std::string, ArmSpeed> speeds_;
  size_t dram_bytes_;
};

}  // namespace tb
