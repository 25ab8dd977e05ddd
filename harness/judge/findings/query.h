// What `findings` and `recommend` look for, from names as people type them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/findings/stored_runs.h"

namespace tb {

inline constexpr std::string_view kRetired = "retired";  // an outcome that only findings have

// An empty list accepts anything, and any one name of a list is enough.
struct Query {
  std::vector<std::string> formats;
  std::vector<std::string> phases;
  std::vector<std::string> kernels;
  std::vector<std::string> tiers;
  std::vector<std::string> cpus;
  std::vector<std::string> verdicts;  // of cells, or claims' outcomes
  std::string here;                   // the folder of the CPU that "here" means

  [[nodiscard]] bool accepts(const MachineName& machine) const;
  [[nodiscard]] bool accepts(const std::string& format, Phase phase) const;
};

// Throws InputError, with a suggestion, for a format, phase, tier or verdict that does not exist.
void check_names(const Query& query, std::span<const StoredRun> runs);

// A sentence for each kernel and CPU of the query that no run has, with a suggestion.
std::vector<std::string> absent_names(const Query& query, std::span<const StoredRun> runs);

// As typed: "r4", "q8_0/r4", "r4@avx2", the whole id, or a kind such as "ggml" for all its arms.
bool names_kernel(std::string_view typed, const ArmId& id);

bool is_among(std::string_view name, std::span<const std::string> typed);

}  // namespace tb
