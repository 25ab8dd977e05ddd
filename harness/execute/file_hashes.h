// Tells whether the program and the files of an unfinished run are still those it began with.
// The hashes catch accidents, not forgery.
#pragma once

#include <map>
#include <string>

#include "support/files.h"

namespace tb {

// The hashes of this program, its modules, and those of `files` that are not folders. Each key
// names its file in a message. Nothing is loaded or run.
std::map<std::string, std::string> hashes_in_use(const FilePaths& files);

}  // namespace tb
