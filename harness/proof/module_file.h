// A module's ELF file: its code, its data and the pointers between them. Addresses are those in the
// file, as objdump prints them. It reads both architectures' modules on any host.
#pragma once

#include <filesystem>
#include <map>

#include "proof/instruction.h"

namespace tb {

struct ModuleFile {
  // A section, a function or a variable.
  struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string name;  // empty if the file gives none
  };

  struct Section : Range {
    bool executable = false;
    bool writable = false;  // even after the module has been loaded
    std::string bytes;      // empty if it starts as zeros
  };

  // By where each begins.
  template <class T>
  struct Ranges : std::map<uint64_t, T> {
    // Null if none holds the address.
    [[nodiscard]] const T* around(uint64_t address) const {
      const auto next = this->upper_bound(address);
      if (next == this->begin() || address >= std::prev(next)->second.end) return nullptr;
      return &std::prev(next)->second;
    }
  };

  // A word that the loader fills in.
  struct Pointer {
    uint64_t target = 0;  // 0 unless it points into the module
    std::string outside;  // what else it stands for, such as "memcpy"
  };

  Decoder decoder = nullptr;
  Ranges<Section> sections;
  Ranges<Range> functions;  // from the symbols, and the unwind tables, which survive stripping
  Ranges<Range> variables;
  std::map<uint64_t, Pointer> pointers;  // by the address of the word
};

// Throws InputError if the file is damaged.
ModuleFile read_module_file(const std::filesystem::path& path);

}  // namespace tb
