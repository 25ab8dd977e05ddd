// What a plan does for targets, whose cells have many arms and many neighbours.
#pragma once

#include <vector>
#include "records/plan.h"

namespace tb {

// Cells of targets that differ only in their tokens run on the same weights, which are then made
// and packed once a pass. This sets their `group`.
void group_cells(Plan& plan);

// Moves each group's cells up behind the first of them, and those on the same NUMA nodes
// together. Otherwise it keeps the order.
void keep_groups_together(std::vector<int>& order, const Plan& plan);

// Gives only `passes` to the cells that serve nothing but a target's sweep.
void shorten_sweeps(Plan& plan, int passes);

// For each cell, the ids of the rivals that are timed in it.
std::vector<std::vector<std::string>> rivals_by_cell(const Plan& plan);

// Whether a target is a fraction of the DRAM roof in this cell, so that each visit must measure it.
bool needs_dram_roof(const Plan& plan, int cell);

}  // namespace tb
