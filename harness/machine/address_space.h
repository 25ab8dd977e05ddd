// The limit of `ulimit -v`, which batch systems set. It counts mappings, touched or not.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace tb {

// What this process may still map; nothing without a limit.
std::optional<size_t> address_space_left();

// What an allocation can count on: the less of that and the available memory.
size_t usable_memory();

// Why an allocation fails: "too little memory", or that address space has run out.
std::string memory_shortage();

}  // namespace tb
