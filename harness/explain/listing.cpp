#include "explain/listing.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <ranges>
#include <regex>

#include "machine/cpu.h"
#include "machine/mapped_file.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"
#include "variants/foreign_code.h"

namespace tb {
namespace {

// Executed code that lies closer than this is disassembled in one piece.
constexpr uintptr_t kLargestGap = 16384;

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// A function's name without its parameters, and with no more of a template's than tell tiles apart.
std::string short_function(std::string name) {
  name = std::regex_replace(name, std::regex(R"(\(anonymous namespace\)::|\btb::|^void )"), "");
  name.resize(std::min(name.find('('), name.size()));
  constexpr size_t kEachEnd = 40;
  return name.size() <= 2 * kEachEnd
             ? name
             : name.substr(0, kEachEnd) + "..." + name.substr(name.size() - kEachEnd);
}

void describe(Executed& executed, std::string text) {
  // What follows the operands is the name of an address.
  text.resize(std::min({text.find(" #"), text.find(" <"), text.find("\t//"), text.size()}));
  static const std::regex noise(R"(\{e?vex\} |\b(cs|ds|data16|notrack) |[A-Z]+ PTR )");
  const std::vector<std::string> words = split(std::regex_replace(text, noise, ""), " \t");
  if (words.empty()) return;
  std::string operands;
  for (const std::string& word : std::span(words).subspan(1)) operands += " " + word;
  executed.mnemonic = words.front();
  executed.text = executed.mnemonic + operands;
  executed.kind = class_of(executed.mnemonic, operands);
}

// A JIT's code is in no file. This is one with the executed instructions where they lie, and on x86
// with no-ops between them, since data there would put a disassembler out of step.
MemoryFile copy_of_code(ExecutedCode::iterator first, ExecutedCode::iterator last) {
  constexpr std::byte kNop{0x90};
  const bool is_x86 = host_cpu().architecture == "x86_64";
  MemoryFile file(last->first - first->first + ZYDIS_MAX_INSTRUCTION_LENGTH);
  std::ranges::fill(file.bytes(), kNop);
  for (const auto& [address, executed] : std::ranges::subrange(first, std::next(last))) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it has been executed
    std::memcpy(&file.bytes()[address - first->first], reinterpret_cast<const void*>(address),
                is_x86 ? executed.operation.decoded.length : 4);
  }
  return file;
}

void list_piece(ExecutedCode::iterator first, ExecutedCode::iterator last, ExecutedCode& code) {
  const auto* start =
      reinterpret_cast<const void*>(first->first);  // NOLINT(performance-no-int-to-ptr)
  Dl_info library{};
  const bool in_file = dladdr(start, &library) != 0 && std::filesystem::exists(library.dli_fname);
  const uintptr_t offset = first->first - (in_file ? address_in_file(start) : 0);
  std::vector<std::string> command = {
      "objdump", "--no-show-raw-insn", fmt::format("--start-address={}", first->first - offset),
      fmt::format("--stop-address={}", last->first - offset + ZYDIS_MAX_INSTRUCTION_LENGTH)};
  std::optional<MemoryFile> copy;
  if (in_file) {
    command.insert(command.end(), {"--disassemble", "--line-numbers", "--inlines", "--demangle",
                                   std::filesystem::absolute(library.dli_fname)});
  } else {
    const char* machine = host_cpu().architecture == "x86_64" ? "i386:x86-64" : "aarch64";
    command.insert(command.end(), {"--disassemble-all", "--target=binary", "-m", machine,
                                   copy.emplace(copy_of_code(first, last)).path()});
  }
  if (host_cpu().architecture == "x86_64") command.emplace_back("-Mintel");
  const ChildOutput output = run_program(command, {.read_errors = true});
  if (!output.exit.ok()) throw std::runtime_error("objdump " + output.exit.describe());

  static const std::regex label(R"([0-9a-f]+ <(.*?)(\+0x[0-9a-f]+)?>:)");
  static const std::regex line_number(R"((inlined by )?(.*/)?([^/]+:\d+)( \(.*)?)");
  std::string function;
  // An intrinsic's header says nothing, so the line that it was inlined into stands for it.
  std::string source;
  bool in_header = false;
  bool wants_caller = false;
  for (const std::string& line : output.lines) {
    const size_t colon = line.find(":\t");
    std::smatch found;
    if (const auto address = whole_number<uint64_t>(trim(line.substr(0, colon)), 16);
        address && colon != std::string::npos) {
      wants_caller = in_header;
      const auto executed = code.find(*address + offset);
      if (executed == code.end()) continue;
      executed->second.address_in_file = *address;
      executed->second.function = function;
      executed->second.source = source;
      describe(executed->second, line.substr(colon + 2));
    } else if (line.ends_with(">:") && std::regex_match(line, found, label)) {
      function = utf8_text(short_function(found[1]));
      source.clear();
    } else if (line.size() < PATH_MAX && !line.ends_with(':') &&
               std::regex_match(line, found, line_number)) {
      if (found[1].matched && !wants_caller) continue;
      source = utf8_text(found.str(3));
      wants_caller = found.str(2).find("/include/") != std::string::npos;
      if (!found[1].matched) in_header = wants_caller;
    }
  }
}

}  // namespace

InstructionClass class_of(std::string_view mnemonic, std::string_view operands) {
  using enum InstructionClass;
  // On Arm a bracket also follows a register, to name an element.
  const size_t memory = std::min(operands.find(" ["), operands.find(",["));
  const bool has_memory = memory != std::string_view::npos;
  if (has_memory && mnemonic.starts_with("ld")) return kLoad;
  if (has_memory && mnemonic.starts_with("st")) return kStore;
  if (has_any(mnemonic, {"prefetch", "prfm", "gather"})) return kLoad;
  if (has_any(mnemonic, {"cvt", "pmovzx", "pmovsx", "xtl", "xtn"})) return kConvert;
  if (has_memory && has_any(mnemonic, {"mov", "broadcast", "lddqu"}))
    return memory < operands.find(',') ? kStore : kLoad;

  static const std::regex vector_register(R"([xyz]mm\d|\b[vqsdh]\d+\b[.,])");
  if (!std::regex_search(operands.begin(), operands.end(), vector_register)) return kScalar;
  if (has_any(mnemonic, {"mul", "madd", "msub", "pdp", "dpbf", "dpp", "dot", "mla", "mls"}))
    return kMultiply;
  if (has_any(mnemonic,
              {"shuf", "perm", "unpck", "pack", "align", "broadcast", "extr", "ins", "hadd", "dup",
               "movhl", "movlh", "lldq", "rldq", "tbl", "zip", "uzp", "trn"})) {
    return kShuffle;
  }
  return kVector;
}

void add_listing(ExecutedCode& code) {
  if (find_program("objdump").empty())
    throw std::runtime_error("explain needs the program objdump, which is in the package binutils");
  for (auto first = code.begin(); first != code.end();) {
    auto last = first;
    while (std::next(last) != code.end() && std::next(last)->first - last->first < kLargestGap)
      ++last;
    list_piece(first, last, code);
    first = std::next(last);
  }
  for (const JitMethod& method : all_jit_methods()) {
    for (auto at = code.lower_bound(method.address); at != code.end() && method.holds(at->first);
         ++at) {
      at->second.function = method.name;
      at->second.address_in_file = at->first - method.address;
    }
  }
}

}  // namespace tb
