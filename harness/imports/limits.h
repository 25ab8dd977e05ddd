// Each is far above any real file's, and bounds the time and memory that a refusal takes.
#pragma once

#include <cstddef>

namespace tb::import_limits {

inline constexpr size_t kFileBytes = 16 << 20;
// Line ends, tabs and any of , ; | [ {. Each may open a value, which takes far more than a byte.
inline constexpr size_t kSeparators = 1 << 20;
inline constexpr size_t kLineBytes = 1 << 16;  // of a table; JSON may be all on one line
inline constexpr size_t kColumns = 256;
inline constexpr size_t kRows = 50'000;
// A table names its columns once, but each of its rows stores their names.
inline constexpr size_t kExpandedBytes = 32 << 20;

// The JSON library searches an object's keys one by one.
inline constexpr size_t kKeys = 1000;

// Of the run.json that an import becomes.
inline constexpr size_t kStoredBytes = 64 << 20;
inline constexpr size_t kStoredValues = 1 << 22;

}  // namespace tb::import_limits
