#include "explain/timings.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "machine/clock.h"
#include "machine/cpu.h"
#include "support/error.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

constexpr int kCopies = 96;
constexpr int kIndependentRegisters = 12;  // enough for three ports with a latency of four
constexpr int kSourceRegister = 14;        // and the next; no copy writes those
constexpr size_t kCodeBytes = 4096;

ZydisEncoderOperand register_operand(ZydisRegisterClass kind, int number) {
  return {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {ZydisRegisterEncode(kind, number)}};
}

ZydisEncoderOperand vector_operand(int bytes, int number) {
  return register_operand(bytes > 32   ? ZYDIS_REGCLASS_ZMM
                          : bytes > 16 ? ZYDIS_REGCLASS_YMM
                                       : ZYDIS_REGCLASS_XMM,
                          number);
}

// In the zeros that the code is given.
ZydisEncoderOperand memory_operand(int bytes, int offset) {
  return {
      .type = ZYDIS_OPERAND_TYPE_MEMORY,
      .mem = {
          .base = ZYDIS_REGISTER_RDI, .displacement = offset, .size = static_cast<ZyanU16>(bytes)}};
}

// The operands leave out the mask, which a 512-bit instruction needs.
ZydisEncoderRequest request_for(ZydisMnemonic mnemonic, std::vector<ZydisEncoderOperand> operands,
                                int bytes = 0) {
  if (bytes > 32) operands.insert(operands.begin() + 1, register_operand(ZYDIS_REGCLASS_MASK, 0));
  ZydisEncoderRequest request{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                              .mnemonic = mnemonic,
                              .operand_count = static_cast<ZyanU8>(operands.size())};
  std::ranges::copy(operands, request.operands);
  return request;
}

// A vector's move, or for fewer than 16 bytes an integer's.
ZydisEncoderRequest move_request(int bytes, int number, int offset, bool to_memory) {
  const ZydisEncoderOperand own =
      bytes < 16 ? register_operand(ZYDIS_REGCLASS_GPR32, 0) : vector_operand(bytes, number);
  const ZydisEncoderOperand memory = memory_operand(bytes < 16 ? 4 : bytes, offset);
  const ZydisMnemonic mnemonic = bytes < 16    ? ZYDIS_MNEMONIC_MOV
                                 : bytes == 16 ? ZYDIS_MNEMONIC_MOVUPS
                                               : ZYDIS_MNEMONIC_VMOVUPS;
  return request_for(mnemonic, {to_memory ? memory : own, to_memory ? own : memory}, bytes);
}

ZydisEncoderRequest addition(int copy) {
  constexpr std::array kFree = {0, 1, 2, 8, 9, 10};  // a function need not keep these registers
  return request_for(ZYDIS_MNEMONIC_ADD,
                     {register_operand(ZYDIS_REGCLASS_GPR64, kFree[copy % kFree.size()]),
                      register_operand(ZYDIS_REGCLASS_GPR64, 11)});
}

ZydisEncoderRequest exclusive_or(int bytes, int copy) {
  std::vector operands = {vector_operand(bytes, copy % kIndependentRegisters),
                          vector_operand(bytes, kSourceRegister)};
  if (bytes > 16) operands.push_back(vector_operand(bytes, kSourceRegister + 1));
  return request_for(bytes > 16 ? ZYDIS_MNEMONIC_VXORPS : ZYDIS_MNEMONIC_XORPS, operands, bytes);
}

// Empty if there is no such instruction.
std::string encoded(const ZydisEncoderRequest& request) {
  std::string bytes(ZYDIS_MAX_INSTRUCTION_LENGTH, '\0');
  ZyanUSize length = bytes.size();
  return ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes.data(), &length))
             ? bytes.substr(0, length)
             : "";
}

// A function of the zeros and a count of laps. Its registers start as zeros, so no float is
// subnormal.
std::string function_around(const std::string& body) {
  const std::string clear_upper = host_cpu().features.contains("avx")
                                      ? encoded(request_for(ZYDIS_MNEMONIC_VZEROUPPER, {}))
                                      : "";
  std::string code = clear_upper;
  for (int number = 0; number < 16; ++number)
    code += encoded(
        request_for(ZYDIS_MNEMONIC_PXOR, {vector_operand(16, number), vector_operand(16, number)}));
  const std::string lap =
      body + encoded(request_for(ZYDIS_MNEMONIC_DEC, {register_operand(ZYDIS_REGCLASS_GPR64, 6)}));
  constexpr int kJumpBytes = 6;
  ZydisEncoderRequest jump = request_for(
      ZYDIS_MNEMONIC_JNZ,
      {{.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm = {.s = -std::ssize(lap) - kJumpBytes}}});
  jump.branch_width = ZYDIS_BRANCH_WIDTH_32;
  return code + lap + encoded(jump) + clear_upper + encoded(request_for(ZYDIS_MNEMONIC_RET, {}));
}

double seconds_for_a_lap(const std::string& body) {
  constexpr int64_t kLaps = 400;
  const std::string code = function_around(body);
  void* page =
      mmap(nullptr, kCodeBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw_system_error("cannot map a page");
  std::memcpy(page, code.data(), code.size());
  if (mprotect(page, kCodeBytes, PROT_READ | PROT_EXEC) != 0)
    throw_system_error("cannot run generated code");
  alignas(4096) static std::array<char, 4096> zeros;
  double least = HUGE_VAL;
  for (int i = 0; i < 4; ++i) {
    const Stopwatch stopwatch;
    reinterpret_cast<void (*)(void*, int64_t)>(page)(zeros.data(), kLaps);
    least = std::min(least, stopwatch.seconds());
  }
  munmap(page, kCodeBytes);
  return least / kLaps;
}

// With registers that do no harm: its result goes to `target`, from which a dependent copy also
// takes its first operand. An operand in memory becomes a register unless `keeps_memory`.
ZydisEncoderRequest harmless_copy(const Operation86& operation, int target, bool dependent,
                                  bool keeps_memory) {
  ZydisEncoderRequest request{};
  ZydisEncoderDecodedInstructionToEncoderRequest(&operation.decoded, operation.operands.data(),
                                                 operation.decoded.operand_count_visible, &request);
  int source = kSourceRegister;
  const bool reads_result = (operation.operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  bool wants_result = dependent && !reads_result;
  for (ZydisEncoderOperand& operand : std::span(request.operands, request.operand_count)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      operand =
          keeps_memory ? memory_operand(operand.mem.size, 0) : vector_operand(operand.mem.size, 0);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
    if (kind >= ZYDIS_REGCLASS_GPR8 && kind <= ZYDIS_REGCLASS_GPR64) {
      operand = register_operand(kind, 0);
    } else if (kind != ZYDIS_REGCLASS_MASK) {
      const bool is_target = &operand == request.operands || std::exchange(wants_result, false);
      operand = register_operand(kind, is_target ? target : kSourceRegister + source++ % 2);
    }
  }
  return request;
}

}  // namespace

InstructionTimings::InstructionTimings() {
  for (int i = 0; i < 40; ++i) ghz_ = std::max(ghz_, sample_clock_ghz());
}

double InstructionTimings::measure(const std::function<ZydisEncoderRequest(int)>& request,
                                   double fallback) {
  const std::string key = encoded(request(0)) + encoded(request(1));
  if (key.empty()) return fallback;
  Lap& lap = laps_[key];
  if (lap.code.empty()) {
    for (int copy = 0; copy < kCopies; ++copy) lap.code += encoded(request(copy));
    lap.seconds = seconds_for_a_lap(lap.code);
  }
  return lap.seconds * 1e9 * ghz_ / kCopies;
}

void InstructionTimings::measure_again() {
  for (auto& [key, lap] : laps_) lap.seconds = std::min(lap.seconds, seconds_for_a_lap(lap.code));
}

double InstructionTimings::measure_copy(const Executed& executed, bool dependent, double fallback) {
  const Operation86& operation = executed.operation;
  // A gather or a masked move has addresses of its own.
  const bool is_safe = operation.has_vector &&
                       operation.decoded.meta.category != ZYDIS_CATEGORY_GATHER &&
                       operation.decoded.meta.category != ZYDIS_CATEGORY_AVX2GATHER &&
                       operation.decoded.meta.category != ZYDIS_CATEGORY_SCATTER &&
                       executed.mnemonic.find("maskmov") == std::string::npos;
  if (!is_safe) return fallback;
  const bool keeps_memory = encoded(harmless_copy(operation, 0, dependent, false)).empty();
  return measure(
      [&](int copy) {
        return harmless_copy(operation, dependent ? 0 : copy % kIndependentRegisters, dependent,
                             keeps_memory);
      },
      fallback);
}

double InstructionTimings::throughput(const Executed& executed) {
  if (executed.kind == InstructionClass::kScalar) return scalar();
  if (executed.kind == InstructionClass::kLoad) return load(executed.operation.bytes);
  if (executed.kind == InstructionClass::kStore) return store(executed.operation.bytes);
  return measure_copy(executed, false, 1);
}

double InstructionTimings::latency(const Executed& executed) {
  const bool is_move = executed.mnemonic.find("mov") != std::string::npos;
  if (executed.kind == InstructionClass::kScalar)
    return executed.mnemonic == "imul" ? 3 : is_move ? 0 : 1;
  if (executed.kind == InstructionClass::kLoad || executed.kind == InstructionClass::kStore)
    return 0;
  // Renaming makes a move between vector registers free, but not that of a register to itself.
  const bool is_renamed = is_move && executed.kind == InstructionClass::kVector &&
                          std::ranges::all_of(executed.operation.reads, is_vector_register) &&
                          std::ranges::all_of(executed.operation.writes, is_vector_register);
  return is_renamed ? 0 : measure_copy(executed, true, 1);
}

// A mix, so that no kind of port runs out first.
double InstructionTimings::issue() {
  return measure(
      [](int copy) {
        if (copy % 2 == 1) return addition(copy / 2);
        return copy % 4 == 0   ? exclusive_or(16, copy / 4)
               : copy % 8 == 2 ? move_request(16, 13, 0, false)
                               : request_for(ZYDIS_MNEMONIC_NOP, {});
      },
      0.25);
}

double InstructionTimings::scalar() { return measure(addition, 0.25); }

double InstructionTimings::vector(int bytes) {
  return measure([&](int copy) { return exclusive_or(bytes, copy); }, 0.33);
}

double InstructionTimings::load(int bytes) {
  return measure(
      [&](int copy) {
        return move_request(bytes, copy % kIndependentRegisters, copy % 8 * 64, false);
      },
      0.5);
}

double InstructionTimings::split_load(int bytes) {
  return measure(
      [&](int copy) {
        return move_request(bytes, copy % kIndependentRegisters, copy % 8 * 128 + 62, false);
      },
      1);
}

double InstructionTimings::store(int bytes) {
  return measure(
      [&](int copy) { return move_request(bytes, kSourceRegister, copy % 8 * 64, true); }, 1);
}

double InstructionTimings::forwarding(int bytes) {
  return 2 * measure([&](int copy) { return move_request(bytes, 0, 0, copy % 2 == 0); }, 3);
}

double InstructionTimings::failed_forwarding() {
  return 2 * measure([](int copy) { return move_request(16, 0, copy % 2 * 8, copy % 2 == 0); }, 8);
}

}  // namespace tb
