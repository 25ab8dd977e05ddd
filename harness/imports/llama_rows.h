// From llama-bench's cells to rows of figures.
#pragma once

#include "imports/imported_run.h"
#include "imports/llama_table.h"

namespace tb {

// Throws InputError, naming the line.
Imported llama_rows(const LlamaTable& table);

}  // namespace tb
