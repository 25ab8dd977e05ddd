#include "proof/module_file.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

template <class Range>
const Range* range_at(const std::map<uint64_t, Range>& ranges, uint64_t address) {
  auto found = ranges.upper_bound(address);
  if (found == ranges.begin()) return nullptr;
  --found;
  return address < found->second.end ? &found->second : nullptr;
}

}  // namespace

class ModuleFile::Reader {
 public:
  Reader(ModuleFile& file, std::string name) : file_(file), name_(std::move(name)) {}

  void read_all() {
    const auto header = read<Elf64_Ehdr>(file_.content_, 0);
    file_.is_x86_ = header.e_machine == EM_X86_64;
    headers_ = entries<Elf64_Shdr>(
        part(file_.content_, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    for (const Elf64_Shdr& section : headers_) add_section(section, header.e_shstrndx);
    for (const Elf64_Shdr& section : headers_) {
      constexpr uint32_t kPackedRelocations = 19;  // SHT_RELR, which an older <elf.h> lacks
      if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) add_symbols(section);
      if ((section.sh_flags & SHF_ALLOC) == 0) continue;
      if (section.sh_type == SHT_RELA) add_relocations(section);
      if (section.sh_type == kPackedRelocations) add_packed_relocations(section);
    }
    for (const auto& [begin, section] : file_.sections_) {
      if (section.name == ".eh_frame_hdr") add_unwound_functions(section);
    }
  }

 private:
  [[noreturn]] void refuse() const { throw InputError(name_ + ": damaged ELF file"); }

  [[nodiscard]] std::string_view part(std::string_view bytes, uint64_t at, uint64_t size) const {
    if (at > bytes.size() || size > bytes.size() - at) refuse();
    return bytes.substr(at, size);
  }

  template <class T>
  [[nodiscard]] T read(std::string_view bytes, uint64_t at) const {
    T value{};
    part(bytes, at, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  template <class T>
  [[nodiscard]] T load(uint64_t address) const {
    const Section* section = file_.section_at(address);
    if (section == nullptr) refuse();
    return read<T>(section->bytes, address - section->begin);
  }

  template <class T>
  [[nodiscard]] std::vector<T> entries(std::string_view bytes) const {
    std::vector<T> list(bytes.size() / sizeof(T));
    for (size_t i = 0; i < list.size(); ++i) list[i] = read<T>(bytes, i * sizeof(T));
    return list;
  }

  [[nodiscard]] const Elf64_Shdr& header_at(size_t index) const {
    if (index >= headers_.size()) refuse();
    return headers_[index];
  }

  [[nodiscard]] std::string_view bytes_of(const Elf64_Shdr& section) const {
    if (section.sh_type == SHT_NOBITS) return {};
    return part(file_.content_, section.sh_offset, section.sh_size);
  }

  [[nodiscard]] std::string_view text(size_t table, size_t at) const {
    const std::string_view all = bytes_of(header_at(table));
    return part(all, at, all.find('\0', at) - at);
  }

  void add_section(const Elf64_Shdr& header, size_t names) {
    // A thread's variables have no address in the module.
    if ((header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC || header.sh_size == 0) return;
    const std::string_view name = text(names, header.sh_name);
    const bool loader_only = name.starts_with(".got") || name.starts_with(".data.rel.ro");
    file_.sections_[header.sh_addr] = {{header.sh_addr, header.sh_addr + header.sh_size, name},
                                       (header.sh_flags & SHF_EXECINSTR) != 0,
                                       (header.sh_flags & SHF_WRITE) != 0 && !loader_only,
                                       bytes_of(header)};
  }

  void add_symbols(const Elf64_Shdr& table) {
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(bytes_of(table))) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
      const Range range{symbol.st_value, symbol.st_value + symbol.st_size,
                        text(table.sh_link, symbol.st_name)};
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) file_.functions_.emplace(range.begin, range);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) file_.variables_.emplace(range.begin, range);
    }
  }

  void add_relocations(const Elf64_Shdr& table) {
    const Elf64_Shdr& symbols = header_at(table.sh_link);
    for (const Elf64_Rela& entry : entries<Elf64_Rela>(bytes_of(table))) {
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      const auto symbol =
          read<Elf64_Sym>(bytes_of(symbols), ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      const bool relative = type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE ||
                            type == R_AARCH64_RELATIVE || type == R_AARCH64_IRELATIVE;
      Pointer& pointer = file_.pointers_[entry.r_offset];
      if (relative || (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_TLS)) {
        pointer.target = symbol.st_value + entry.r_addend;
      } else {
        pointer.outside =
            fmt::format("{}+{}", text(symbols.sh_link, symbol.st_name), entry.r_addend);
      }
    }
  }

  // An even entry is the address of a pointer. An odd one has a bit for each of the next 63 words.
  void add_packed_relocations(const Elf64_Shdr& table) {
    uint64_t next = 0;
    for (const uint64_t entry : entries<uint64_t>(bytes_of(table))) {
      const bool is_address = entry % 2 == 0;
      if (is_address) next = entry;
      for (int bit = 1; bit <= (is_address ? 1 : 63); ++bit, next += 8) {
        if (is_address || (entry >> bit & 1) != 0) file_.pointers_[next] = {load<uint64_t>(next)};
      }
    }
  }

  // The index lists each function's start and the record that has its length, as 32-bit offsets.
  void add_unwound_functions(const Section& index) {
    constexpr uint32_t kUsualEncoding = 0x3b031b01;
    if (read<uint32_t>(index.bytes, 0) != kUsualEncoding) return;
    for (uint64_t i = 0; i < read<uint32_t>(index.bytes, 8); ++i) {
      const uint64_t begin = index.begin + read<int32_t>(index.bytes, 12 + 8 * i);
      const uint64_t record = index.begin + read<int32_t>(index.bytes, 16 + 8 * i);
      const Section* section = file_.section_at(begin);
      // One record covers all the stubs that call other libraries.
      if (section == nullptr || section->name.starts_with(".plt")) continue;
      file_.functions_.emplace(begin, Range{begin, begin + load<uint32_t>(record + 12)});
    }
  }

  ModuleFile& file_;
  std::string name_;
  std::vector<Elf64_Shdr> headers_;
};

ModuleFile::ModuleFile(const std::filesystem::path& path) : content_(read_file(path)) {
  Reader(*this, path).read_all();
}

const ModuleFile::Section* ModuleFile::section_at(uint64_t address) const {
  return range_at(sections_, address);
}

const ModuleFile::Range* ModuleFile::function_at(uint64_t address) const {
  return range_at(functions_, address);
}

const ModuleFile::Range* ModuleFile::variable_at(uint64_t address) const {
  return range_at(variables_, address);
}

const ModuleFile::Range* ModuleFile::cold_part_of(const Range& function) const {
  const std::string name = std::string(function.name) + ".cold";
  const Range* cold = nullptr;
  for (const auto& [begin, other] : functions_) {
    // Two sources may each have a static function of this name.
    if (other.name == function.name && begin != function.begin) return nullptr;
    if (other.name == name) cold = &other;
  }
  return cold;
}

ModuleFile::Range ModuleFile::data_around(uint64_t address) const {
  if (const Range* variable = variable_at(address)) return *variable;
  const Section& section = *section_at(address);
  Range data{address, section.name.starts_with(".got") ? address + 8 : section.end};
  for (const auto* named : {&variables_, &functions_}) {
    const auto next = named->upper_bound(address);
    if (next != named->end()) data.end = std::min(data.end, next->first);
  }
  // Such as the strings of a descriptor.
  for (const auto& [word, pointer] : pointers_) {
    if (pointer.target > address) data.end = std::min(data.end, pointer.target);
  }
  return data;
}

std::span<const uint8_t> ModuleFile::bytes_from(uint64_t address) const {
  const Section* section = section_at(address);
  if (section == nullptr || section->bytes.empty()) return {};
  const std::string_view rest = section->bytes.substr(address - section->begin);
  return {reinterpret_cast<const uint8_t*>(rest.data()), rest.size()};
}

std::vector<uint64_t> ModuleFile::constructors() const {
  std::vector<uint64_t> functions;
  for (const auto& [word, pointer] : pointers_) {
    const Section* section = section_at(word);
    if (section != nullptr && section->name == ".init_array") functions.push_back(pointer.target);
  }
  return functions;
}

}  // namespace tb
