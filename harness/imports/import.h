// From another tool's file to rows.
#pragma once

#include <string_view>

#include "imports/imported_run.h"

namespace tb {

// Its bytes. Throws InputError if there are more than any results take.
std::string read_results_file(const std::filesystem::path& path);

// Tells the tool and the form by the content. Throws InputError, naming the line and the cause.
Imported parse_results(std::string_view bytes);

// The same as a run, with the file named in any complaint. `cpu` labels rows that name none.
ImportedRun import_results(std::string_view bytes, const std::filesystem::path& file,
                           std::string_view cpu);

}  // namespace tb
