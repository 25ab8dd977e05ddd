// Cells that differ only in their tokens can run on the same weights, made and packed once a pass.
#pragma once

#include <memory>
#include <vector>

#include "arms/arm.h"
#include "results/run.h"

namespace tb {

// Sets the `group` of the cells of targets, whose many arms make setting up the larger cost.
void group_cells(Plan& plan);

// Moves each group's cells up behind the first of them, and otherwise keeps the order.
void keep_groups_together(std::vector<int>& order, const Plan& plan);

// A fresh bench for each cell, unless the cell before it was of the same group.
class Benches {
 public:
  explicit Benches(Arena& arena) : arena_(arena) {}

  Bench& for_cell(const Cell& cell);

 private:
  Arena& arena_;
  std::unique_ptr<Bench> bench_;
  int group_ = -1;
};

// For a visit that has just ended: the DRAM roof if a target is a fraction of it, and otherwise 0.
double roof_beside(const Plan& plan, int cell, Bench& bench);

}  // namespace tb
