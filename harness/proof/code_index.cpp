#include "proof/code_index.h"

#include <cxxabi.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "proof/module_file.h"
#include "support/name_text.h"
#include "support/random.h"
#include "support/text.h"

namespace tb {
namespace {

uint64_t mixed(uint64_t hash, std::string_view text) {
  return derive_seed(hash, text, text.size());
}

// "f.cold", "f.constprop.0" and "f._omp_fn.1" are all of f.
std::string without_suffix(const std::string& symbol) {
  return utf8_text(symbol.substr(0, symbol.find('.')));
}

bool is_any_of(const Instruction& instruction, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) {
    return instruction.mnemonic.find(part) != std::string::npos;
  });
}

// Moves and the clearing of registers come and go with a compiler's choice of registers.
uint32_t vector_hash(const Instruction& instruction) {
  if (instruction.vector_bits == 0 || is_any_of(instruction, {"mov", "xor", "zero"})) return 0;
  const std::string kind = is_any_of(instruction, {"fmadd"}) ? "fmadd" : instruction.mnemonic;
  return static_cast<uint32_t>(mixed(instruction.vector_bits, kind));
}

class InstructionHasher {
 public:
  explicit InstructionHasher(const ModuleFile& file) : file_(file) {}

  Instruction decode(uint64_t address, KnownRegisters& registers) const {
    const ModuleFile::Section* section = file_.sections.around(address);
    if (section == nullptr || section->bytes.empty()) return file_.decoder({}, address, registers);
    const Code code(reinterpret_cast<const uint8_t*>(section->bytes.data()), section->bytes.size());
    return file_.decoder(code.subspan(address - section->begin), address, registers);
  }

  // The function that it calls or jumps to, also through the linker's stubs; empty if none.
  [[nodiscard]] std::string callee(const Instruction& instruction) const {
    if (instruction.computed) return pointee(instruction.data);
    if (instruction.target == 0) return {};
    if (const auto found = file_.functions.find(instruction.target); found != file_.functions.end())
      return without_suffix(found->second.name);
    const ModuleFile::Section* section = file_.sections.around(instruction.target);
    if (section == nullptr || !section->name.starts_with(".plt")) return {};
    KnownRegisters registers{};
    Instruction step = decode(instruction.target, registers);
    for (int i = 0; i < 2 && step.data == 0; ++i)
      step = decode(step.address + step.length, registers);
    return pointee(step.data);
  }

  // A constant's bytes, or those of a table whose address it takes.
  uint64_t data_hash(const Instruction& instruction) {
    const ModuleFile::Section* section = file_.sections.around(instruction.data);
    if (section == nullptr || !section->name.starts_with(".rodata")) return 0;
    const auto hash_at = [&](uint64_t address, size_t size) {
      return mixed(0, std::string_view(section->bytes).substr(address - section->begin, size));
    };
    if (instruction.data_bytes > 0) return hash_at(instruction.data, instruction.data_bytes);
    const ModuleFile::Range* table = file_.variables.around(instruction.data);
    if (table == nullptr) return 0;
    const auto [known, is_new] = tables_.try_emplace(table->begin);
    if (is_new) known->second = hash_at(table->begin, table->end - table->begin);
    return known->second;
  }

 private:
  [[nodiscard]] std::string pointee(uint64_t word) const {
    const auto pointer = file_.pointers.find(word);
    if (pointer == file_.pointers.end()) return {};
    const auto function = file_.functions.find(pointer->second.target);
    const std::string& outside = pointer->second.outside;  // as in "memcpy+0"
    return function != file_.functions.end() ? without_suffix(function->second.name)
                                             : outside.substr(0, outside.rfind('+'));
  }

  const ModuleFile& file_;
  std::map<uint64_t, uint64_t> tables_;
};

}  // namespace

CodeIndex::CodeIndex(const std::filesystem::path& library) {
  const ModuleFile file = read_module_file(library);
  InstructionHasher hasher(file);
  uint64_t done = 0;  // symbols may overlap
  for (const auto& [begin, function] : file.functions) {
    if (begin < done) continue;
    std::set<std::string>& features = features_[names_.emplace_back(without_suffix(function.name))];
    KnownRegisters registers{};
    size_t block = entries_.size();
    for (done = begin; done < function.end;) {
      const Instruction next = hasher.decode(done, registers);
      done += next.length;
      const std::string callee = hasher.callee(next);
      Entry& entry = entries_.emplace_back(
          Entry{.address = next.address,
                .hash = next.identity.empty()
                            ? 0
                            : mixed(mixed(hasher.data_hash(next), next.encoding), callee),
                .vector_hash = vector_hash(next),
                .function = static_cast<uint32_t>(names_.size() - 1)});
      entry.ends_block =
          next.target != 0 || next.computed || !next.continues || done >= function.end;
      entry.multiplies = is_any_of(next, {"madd", "dp", "mulp", "dot", "mla"});
      features.insert(next.feature);
      if (callee == "ggml_abort" || callee == "__assert_fail") {
        for (Entry& each : std::span(entries_).subspan(block)) each.aborts = true;
      }
      if (entry.ends_block) block = entries_.size();
    }
  }
}

void CodeIndex::add_hashes(std::span<const uint32_t> chosen, FunctionHashes& hashes) const {
  // A sum over the functions of one name, whose order in the library says nothing.
  for (auto at = chosen.begin(); at != chosen.end();) {
    const uint32_t function = entries_[*at].function;
    CodeHash& sum = hashes[names_[function]];
    uint64_t chain = 0;
    for (; at != chosen.end() && entries_[*at].function == function; ++at) {
      const Entry& entry = entries_[*at];
      if (entry.hash != 0 && !entry.aborts) chain = Random(chain ^ entry.hash).next();
      sum.vector += entry.vector_hash;
      if (entry.multiplies) sum.products.insert(entry.vector_hash);
    }
    sum.all += chain;
  }
}

void CodeIndex::add_hashes(FunctionHashes& hashes) const {
  std::vector<uint32_t> all(entries_.size());
  std::iota(all.begin(), all.end(), 0);
  add_hashes(all, hashes);
}

std::set<std::string> CodeIndex::features_of(const std::string& function) const {
  return features_.contains(function) ? features_.at(function) : std::set<std::string>{};
}

std::set<std::string> differing_functions(const FunctionHashes& first,
                                          const FunctionHashes& second) {
  std::set<std::string> names;
  for (const auto& [own, other] : {std::tie(first, second), std::tie(second, first)}) {
    for (const auto& [name, hash] : own) {
      if (!other.contains(name) || other.at(name) != hash) names.insert(name);
    }
  }
  return names;
}

std::string readable_name(const std::string& function) {
  if (function.empty()) return "code without a symbol";
  if (!function.starts_with("_Z")) return function;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(function.c_str(), nullptr, nullptr, nullptr), std::free);
  if (plain == nullptr) return function;
  // What lies outside template arguments, between the result's type and the parameters.
  std::string name;
  int depth = 0;
  for (const char c : replaced(plain.get(), "(anonymous namespace)::", "")) {
    if (depth == 0 && c == '(') break;
    depth += c == '<' ? 1 : 0;
    if (depth == 0) name = c == ' ' ? "" : name + c;
    depth -= c == '>' ? 1 : 0;
  }
  return name.empty() ? function : name;
}

}  // namespace tb
