// How large a run may be. A plan within the first two is stored within the others.
#pragma once

#include <cstddef>

namespace tb {

// A cell counts once for each claim that it serves, as in verdicts.json.
inline constexpr size_t kMostCells = 10'000;
inline constexpr size_t kMostArms = 2'000;

inline constexpr int kMostPasses = 1'000;
// How often the last pass measures the roofs again while a kernel exceeds one.
inline constexpr int kMostRoofRepeats = 3;
inline constexpr size_t kMostRunFileBytes = 32'000'000;
// In a file, or in a line of the samples. Counted before parsing, as each takes far more memory
// than its text.
inline constexpr size_t kMostStoredValues = 90 * kMostCells + 80 * kMostArms;
inline constexpr size_t kMostRecordBytes = 16'000'000;

}  // namespace tb
