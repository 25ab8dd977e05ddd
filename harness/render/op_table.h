// A whole build's profile, as a table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

// The first row is the heading, and the first column names the others. It may be empty.
using TextTable = std::vector<std::vector<std::string>>;

// Such as "MUL_MAT q4_k".
std::string part_name(const OpShare& part);

// Both arms' shares of a model cell, each part's ratio among `cells`, and the prediction.
TextTable op_table(const CellVerdict& model, std::span<const CellVerdict> cells);

// One build's shares and times, for a timed call of `ns`.
TextTable op_table(std::span<const OpShare> ops, double ns);

// Lines for a terminal.
std::vector<std::string> aligned(const TextTable& table);

}  // namespace tb
