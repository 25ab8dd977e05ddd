// Tells whether the program and the files of an unfinished run are still those it began with.
// The hashes catch accidents, and are no seal.
#pragma once

#include <map>
#include <string>

#include "support/files.h"

namespace tb {

// By a name fit for a message: of this program, its modules, and each of `files` that is no folder.
// Nothing is loaded or run.
std::map<std::string, std::string> hashes_in_use(const FilePaths& files);

}  // namespace tb
