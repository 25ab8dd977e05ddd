#include "proof/module_file.h"

#include <elf.h>
#include <fmt/format.h>

#include "support/error.h"
#include "support/files.h"

namespace tb {
namespace {

// In this file, std::out_of_range stands for any damage.
std::string_view part_of(std::string_view bytes, uint64_t at, uint64_t size) {
  if (bytes.substr(at).size() < size) throw std::out_of_range("past the end");
  return bytes.substr(at, size);
}

template <class T>
T value_in(std::string_view bytes, uint64_t at) {
  T value{};
  part_of(bytes, at, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

template <class T>
std::vector<T> entries_in(std::string_view bytes) {
  std::vector<T> list(bytes.size() / sizeof(T));
  for (size_t i = 0; i < list.size(); ++i) list[i] = value_in<T>(bytes, i * sizeof(T));
  return list;
}

class ElfReader {
 public:
  explicit ElfReader(std::string_view content) : content_(content) {}

  ModuleFile read() {
    const auto header = value_in<Elf64_Ehdr>(content_, 0);
    file_.decoder = header.e_machine == EM_X86_64 ? decode_x86 : decode_aarch64;
    headers_ = entries_in<Elf64_Shdr>(
        part_of(content_, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    for (const Elf64_Shdr& section : headers_) add_section(section, header.e_shstrndx);
    for (const Elf64_Shdr& section : headers_) {
      constexpr uint32_t kPackedRelocations = 19;  // SHT_RELR, which an older <elf.h> lacks
      if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) add_symbols(section);
      if ((section.sh_flags & SHF_ALLOC) == 0) continue;
      if (section.sh_type == SHT_RELA) add_relocations(section);
      if (section.sh_type == kPackedRelocations) add_packed_relocations(section);
    }
    for (const auto& [begin, section] : file_.sections) {
      if (section.name == ".eh_frame_hdr") add_unwound_functions(section);
    }
    return std::move(file_);
  }

 private:
  template <class T>
  [[nodiscard]] T load(uint64_t address) const {
    const ModuleFile::Section* section = file_.sections.around(address);
    if (section == nullptr) throw std::out_of_range("in no section");
    return value_in<T>(section->bytes, address - section->begin);
  }

  [[nodiscard]] std::string_view bytes_of(const Elf64_Shdr& section) const {
    if (section.sh_type == SHT_NOBITS) return {};
    return part_of(content_, section.sh_offset, section.sh_size);
  }

  [[nodiscard]] std::string text(size_t table, size_t at) const {
    const std::string_view all = bytes_of(headers_.at(table));
    return std::string(part_of(all, at, all.find('\0', at) - at));
  }

  void add_section(const Elf64_Shdr& header, size_t names) {
    // A thread's variables have no address in the module.
    if ((header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC || header.sh_size == 0) return;
    const std::string name = text(names, header.sh_name);
    const bool loader_only = name.starts_with(".got") || name.starts_with(".data.rel.ro");
    file_.sections[header.sh_addr] = {{header.sh_addr, header.sh_addr + header.sh_size, name},
                                      (header.sh_flags & SHF_EXECINSTR) != 0,
                                      (header.sh_flags & SHF_WRITE) != 0 && !loader_only,
                                      std::string(bytes_of(header))};
  }

  void add_symbols(const Elf64_Shdr& table) {
    for (const Elf64_Sym& symbol : entries_in<Elf64_Sym>(bytes_of(table))) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0) continue;
      const ModuleFile::Range range{symbol.st_value, symbol.st_value + symbol.st_size,
                                    text(table.sh_link, symbol.st_name)};
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) file_.functions.emplace(range.begin, range);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) file_.variables.emplace(range.begin, range);
    }
  }

  void add_relocations(const Elf64_Shdr& table) {
    const Elf64_Shdr& symbols = headers_.at(table.sh_link);
    for (const Elf64_Rela& entry : entries_in<Elf64_Rela>(bytes_of(table))) {
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      const auto symbol =
          value_in<Elf64_Sym>(bytes_of(symbols), ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      const bool relative = type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE ||
                            type == R_AARCH64_RELATIVE || type == R_AARCH64_IRELATIVE;
      ModuleFile::Pointer& pointer = file_.pointers[entry.r_offset];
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
    for (const uint64_t entry : entries_in<uint64_t>(bytes_of(table))) {
      const bool is_address = entry % 2 == 0;
      if (is_address) next = entry;
      for (int bit = 1; bit <= (is_address ? 1 : 63); ++bit, next += 8) {
        if (is_address || (entry >> bit & 1) != 0) file_.pointers[next] = {load<uint64_t>(next)};
      }
    }
  }

  // The index lists each function's start and the record that has its length, as 32-bit offsets.
  void add_unwound_functions(const ModuleFile::Section& index) {
    constexpr uint32_t kUsualEncoding = 0x3b031b01;
    if (value_in<uint32_t>(index.bytes, 0) != kUsualEncoding) return;
    for (uint64_t i = 0; i < value_in<uint32_t>(index.bytes, 8); ++i) {
      const uint64_t begin = index.begin + value_in<int32_t>(index.bytes, 12 + 8 * i);
      const uint64_t record = index.begin + value_in<int32_t>(index.bytes, 16 + 8 * i);
      const ModuleFile::Section* section = file_.sections.around(begin);
      // One record covers all the stubs that call other libraries.
      if (section == nullptr || section->name.starts_with(".plt")) continue;
      file_.functions.emplace(begin, ModuleFile::Range{begin, begin + load<uint32_t>(record + 12)});
    }
  }

  std::string_view content_;
  std::vector<Elf64_Shdr> headers_;
  ModuleFile file_;
};

}  // namespace

ModuleFile read_module_file(const std::filesystem::path& path) try {
  return ElfReader(read_file(path)).read();
} catch (const std::out_of_range&) {
  throw InputError(path.string() + ": damaged ELF file");
}

}  // namespace tb
