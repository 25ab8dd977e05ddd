// Dumps of CPUID's registers.
#include <fmt/format.h>

#include <cctype>
#include <vector>

#include "machine/dump_formats.h"
#include "machine/x86_cpu.h"
#include "support/text.h"

namespace tb {
namespace {

// The words of a line that gives one leaf.
struct LeafWords {
  const DumpLine& line;
  std::vector<std::string> words;
  std::string_view expected;

  // The number after `prefix`. With fewer digits, the line was cut.
  [[nodiscard]] uint32_t hex(size_t index, std::string_view prefix = "", size_t digits = 8) const {
    const std::string_view word = index < words.size() ? words[index] : std::string_view();
    const bool complete = word.starts_with(prefix) && word.size() == prefix.size() + digits;
    const std::optional<uint32_t> value =
        complete ? whole_number<uint32_t>(word.substr(prefix.size()), 16) : std::nullopt;
    if (!value) line.refuse(fmt::format("expected '{}', each of 8 hexadecimal digits", expected));
    return *value;
  }
};

// Reads "CPUID 00000007: 00000001-239CA7EB-98C027AC-FC1CC410 [SL 00] [any remark]".
void add_aida_leaf(const DumpLine& line, CpuidLeaves& leaves) {
  const LeafWords fields{line, split(line.text, " \t:-[]"), "CPUID leaf: eax-ebx-ecx-edx"};
  const uint32_t leaf = fields.hex(1);
  const std::array registers = {fields.hex(2), fields.hex(3), fields.hex(4), fields.hex(5)};
  // Older dumps list subleaves in order, with no tag.
  uint32_t subleaf = 0;
  if (fields.words.size() > 6 && fields.words[6] == "SL") {
    subleaf = fields.hex(7, "", 2);
  } else if (leaves.contains({leaf, 0})) {
    subleaf = std::prev(leaves.upper_bound({leaf, UINT32_MAX}))->first.second + 1;
  }
  leaves[{leaf, subleaf}] = registers;
}

// Reads "0x00000007 0x01: eax=0x00000030 ebx=0x00000000 ecx=0x00000000 edx=0x00000000".
void add_raw_leaf(const DumpLine& line, CpuidLeaves& leaves) {
  const LeafWords fields{line, split(line.text, " \t:"),
                         "leaf subleaf: eax=0x... ebx=0x... ecx=0x... edx=0x..."};
  leaves[{fields.hex(0, "0x"), fields.hex(1, "0x", 2)}] = {
      fields.hex(2, "eax=0x"), fields.hex(3, "ebx=0x"), fields.hex(4, "ecx=0x"),
      fields.hex(5, "edx=0x")};
}

// A dump that was cut short would pass for a CPU with fewer features.
void require_leaves(const CpuidLeaves& leaves, const DumpLine& first) {
  const auto eax_of = [&](uint32_t leaf, uint32_t subleaf) {
    if (!leaves.contains({leaf, subleaf})) {
      first.refuse(fmt::format(
          "the logical CPU that starts here lacks leaf {:08X}, subleaf {}; is the dump cut short?",
          leaf, subleaf));
    }
    return leaves.at({leaf, subleaf})[0];
  };
  const uint32_t highest = eax_of(0, 0);
  eax_of(1, 0);
  if (highest >= 7 && eax_of(7, 0) >= 1) eax_of(7, 1);
  if (highest >= 0xd) eax_of(0xd, 0);
  if (eax_of(0x80000000, 0) >= 0x80000004) eax_of(0x80000004, 0);
}

// A dump has no XCR0. Leaf 0xD lists the register states that the CPU supports and where each is
// saved, and gives the room that the enabled ones take: a state beyond that room is disabled.
uint64_t inferred_xcr0(const CpuidLeaves& leaves) {
  if (!leaves.contains({0xd, 0})) return 0;
  uint64_t xcr0 = leaves.at({0xd, 0})[0];
  const uint32_t room = leaves.at({0xd, 0})[1];
  for (uint32_t state = 2; state < 32; ++state) {
    const auto place = leaves.find({0xd, state});
    if (place != leaves.end() && place->second[1] >= room) xcr0 &= ~(uint64_t{1} << state);
  }
  return xcr0;
}

}  // namespace

std::optional<Dump> parse_cpuid_dump(DumpLines lines) {
  CpuMerger merger;
  CpuidLeaves leaves;
  DumpLine first;
  const auto finish_cpu = [&] {
    if (leaves.empty()) return;
    require_leaves(leaves, first);
    merger.add({decode_cpuid(leaves, inferred_xcr0(leaves))}, hybrid_core_class(leaves));
    leaves.clear();
  };
  while (const std::optional<DumpLine> line = lines.next()) {
    const std::string_view text = line->text;
    // A whole report also has lines such as "CPUID Manufacturer: GenuineIntel".
    const bool aida = text.starts_with("CPUID ") && std::isdigit(text[6] & 0x7f) != 0;
    const bool raw = text.starts_with("0x") && line->value.starts_with("eax=");
    if (!aida && !raw) continue;
    const bool starts_cpu = text.starts_with(aida ? "CPUID 00000000" : "0x00000000");
    if (starts_cpu) finish_cpu();
    // Without -r, cpuid still prints the registers of the few leaves that it cannot decode.
    if (raw && !starts_cpu && leaves.empty()) continue;
    if (leaves.empty()) first = *line;
    (aida ? add_aida_leaf : add_raw_leaf)(*line, leaves);
  }
  finish_cpu();
  return merger.result();
}

}  // namespace tb
