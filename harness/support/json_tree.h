// Reading JSON in time that is linear in its length.
#pragma once

#include <string_view>

#include "support/json.h"

namespace tb {

// Gives and throws what Json::parse does. That one searches an object's keys for each new key, and
// copies all that an object holds whenever it grows, so a few megabytes can take it many seconds.
Json json_tree(std::string_view text);

}  // namespace tb
