// A library's instructions by function, each with a hash that is the same wherever it lies.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace tb {

// Of some or all of a function's instructions.
struct CodeHash {
  // In their order, with the constants that they read and the names that they call.
  uint64_t all = 0;
  uint64_t vector = 0;  // a sum over the kinds of those that do vector arithmetic
  // The kinds that multiply, which inlining and unrolling leave as they are.
  std::set<uint32_t> products;

  bool operator==(const CodeHash&) const = default;
};

// By function. Parts and clones that a compiler made of one count as that function.
using FunctionHashes = std::map<std::string, CodeHash>;

class CodeIndex {
 public:
  struct Entry {
    uint64_t address = 0;  // as objdump prints it
    uint64_t hash = 0;     // 0 for padding
    uint32_t vector_hash = 0;
    uint32_t function = 0;
    bool multiplies = false;
    bool ends_block = false;  // the next entry may not be the next to execute
    bool aborts = false;      // it is on the last steps to a failed assertion
  };

  // Throws InputError if the file is damaged.
  explicit CodeIndex(const std::filesystem::path& library);

  // In the order of their addresses.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // Adds those of these entries, which are in ascending order.
  void add_hashes(std::span<const uint32_t> chosen, FunctionHashes& hashes) const;

  // Adds those of all its code but failed assertions, whose line numbers move with every patch.
  void add_hashes(FunctionHashes& hashes) const;

  // The CPU features that a function's instructions need.
  [[nodiscard]] std::set<std::string> features_of(const std::string& function) const;

 private:
  std::vector<Entry> entries_;
  std::vector<std::string> names_;  // by Entry::function
  std::map<std::string, std::set<std::string>> features_;
};

// Those that only one has, or that differ.
std::set<std::string> differing_functions(const FunctionHashes& first,
                                          const FunctionHashes& second);

// As its source names it, without parameters.
std::string readable_name(const std::string& function);

}  // namespace tb
