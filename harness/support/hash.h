// The one hash of the harness.
#pragma once

#include <string>
#include <string_view>

namespace tb {

// XXH3 as sixteen hexadecimal digits, the same on every machine. It is not cryptographic.
std::string hash_of(std::string_view content);

}  // namespace tb
