// The DRAM roof against likwid-bench's load kernel.
#pragma once

#include <string>
#include <vector>

#include "machine/memory.h"

namespace tb {

// Medians over the turns.
struct LikwidComparison {
  int threads = 1;
  double gb_s = 0;
  double likwid_gb_s = 0;
  double ratio = 0;  // ours over likwid's, turn by turn
};

struct CrossCheck {
  std::string kernel;
  std::vector<LikwidComparison> comparisons;
  std::string reason;  // why some are missing
};

// Measures the two in turn, on the same CPUs and the same number of bytes.
CrossCheck cross_check_dram(const std::vector<int>& thread_counts, size_t dram_bytes, int turns,
                            Arena& arena);

}  // namespace tb
