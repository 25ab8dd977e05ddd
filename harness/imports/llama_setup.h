// What a row of llama-bench was measured with: all of it but the test and its figures.
#pragma once

#include <set>
#include <span>
#include <string>

#include "imports/imported_run.h"
#include "imports/llama_table.h"
#include "imports/numbers.h"

namespace tb {

// The columns that a row keeps as settings: those that vary, and a few that always matter.
std::set<std::string> setting_columns(std::span<const LlamaRecord> records);

ImportedRow setup_of(const LlamaRecord& record, const std::set<std::string>& settings,
                     const NumberReader& numbers);

}  // namespace tb
