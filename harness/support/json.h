// The JSON type, declared only: the library's full header is slow to compile.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace tb {

// Keeps keys in the order written, so that stored files read well.
using Json = nlohmann::ordered_json;

}  // namespace tb
