// Damage that mostly leaves the syntax whole, and so reaches the code behind a parser.
#pragma once

#include <string>

#include "support/random.h"

namespace tb::fuzz {

std::string mutated(std::string input, Random& random);

}  // namespace tb::fuzz
