// A module's ELF file: its code, its data and the pointers between them. Addresses are those in the
// file, as objdump prints them. It reads both architectures' modules on any host.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

class ModuleFile {
 public:
  // A section, a function or a variable.
  struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string_view name;  // empty if the file gives none
  };

  struct Section : Range {
    bool executable = false;
    bool writable = false;   // even after the module has been loaded
    std::string_view bytes;  // empty if it starts as zeros
  };

  // A word that the loader fills in.
  struct Pointer {
    uint64_t target = 0;  // 0 unless it points into the module
    std::string outside;  // what else it stands for, such as "memcpy"
  };

  // Throws InputError if the file is damaged.
  explicit ModuleFile(const std::filesystem::path& path);
  ModuleFile(const ModuleFile&) = delete;
  ModuleFile& operator=(const ModuleFile&) = delete;

  [[nodiscard]] bool is_x86() const { return is_x86_; }

  // Each is null if nothing of the kind holds the address. Functions are known from the symbols
  // and from the unwind tables, which a stripped file still has.
  [[nodiscard]] const Section* section_at(uint64_t address) const;
  [[nodiscard]] const Range* function_at(uint64_t address) const;
  [[nodiscard]] const Range* variable_at(uint64_t address) const;

  // Where GCC has moved the function's unlikely paths; null if nowhere.
  [[nodiscard]] const Range* cold_part_of(const Range& function) const;

  // The data that code can reach from this address in a section: the variable there, or else all
  // up to the next thing that has a name.
  [[nodiscard]] Range data_around(uint64_t address) const;

  // From the address to the end of its section.
  [[nodiscard]] std::span<const uint8_t> bytes_from(uint64_t address) const;

  // By the address of the word.
  [[nodiscard]] const std::map<uint64_t, Pointer>& pointers() const { return pointers_; }

  // The functions that run when the module is loaded.
  [[nodiscard]] std::vector<uint64_t> constructors() const;

 private:
  class Reader;

  std::string content_;
  bool is_x86_ = false;
  std::map<uint64_t, Section> sections_;  // each by where it begins
  std::map<uint64_t, Range> functions_;
  std::map<uint64_t, Range> variables_;
  std::map<uint64_t, Pointer> pointers_;
};

}  // namespace tb
