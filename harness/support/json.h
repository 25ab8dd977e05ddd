// The JSON types, declared only: the library's full header is slow to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace tb {

// For writing. It keeps keys in the order written, so that stored files read well.
using Json = nlohmann::ordered_json;

// For reading. It sorts its keys, so that an object with many is read in linear time.
using ParsedJson = nlohmann::json;

}  // namespace tb
