// Which variant `best` means where a measurement has overruled the kernels' own priorities.
#pragma once

#include <filesystem>
#include <string>

#include "records/best_choice.h"

namespace tb {

// Those that ship for the CPU's microarchitecture, and over them those that were saved on this CPU.
// Throws InputError for a damaged file.
const BestChoices& best_choices(const std::string& cpu, const std::string& microarchitecture);

// What a saved choice remembers of the two kernels, so that it lapses when either changes.
inline std::string sources_of(const std::string& declared_hash, const std::string& chosen_hash) {
  return declared_hash + " " + chosen_hash;
}

inline bool still_holds(const BestChoice& choice, const std::string& declared_hash,
                        const std::string& chosen_hash) {
  return choice.sources.empty() || choice.sources == sources_of(declared_hash, chosen_hash);
}

// Adds to the host's saved choices, for later processes. Returns the file.
std::filesystem::path save_best_choices(const BestChoices& choices);

}  // namespace tb
