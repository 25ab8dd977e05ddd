#include "machine_code/vnni_trap.h"

#ifdef __x86_64__

#include <ucontext.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstring>

namespace tb::test {
namespace {

using Ymm = std::array<uint8_t, 32>;

std::atomic<int64_t> trapped_instructions = 0;

template <class T>
T load_from(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The interrupted code's registers. The vectors are in the layout of XSAVE.
class SavedRegisters {
 public:
  explicit SavedRegisters(mcontext_t& context)
      : context_(context), area_(reinterpret_cast<uint8_t*>(context.fpregs)) {
    // XSAVE leaves out a part that is all zeros, and XRSTOR would ignore what is written there.
    if ((area_[kPartsSaved] & 2) == 0) std::memset(area_ + kLowHalves, 0, 256);
    if ((area_[kPartsSaved] & 4) == 0) std::memset(area_ + kHighHalves, 0, 256);
    area_[kPartsSaved] |= 6;
  }

  [[nodiscard]] greg_t general(int number) const {
    static constexpr std::array kByNumber = {REG_RAX, REG_RCX, REG_RDX, REG_RBX,
                                             REG_RSP, REG_RBP, REG_RSI, REG_RDI};
    return context_.gregs[number < 8 ? kByNumber[number] : REG_R8 + number - 8];
  }

  [[nodiscard]] Ymm vector(int number) const {
    Ymm value;
    std::memcpy(value.data(), area_ + kLowHalves + 16 * number, 16);
    std::memcpy(value.data() + 16, area_ + kHighHalves + 16 * number, 16);
    return value;
  }

  void set_vector(int number, const Ymm& value) {
    std::memcpy(area_ + kLowHalves + 16 * number, value.data(), 16);
    std::memcpy(area_ + kHighHalves + 16 * number, value.data() + 16, 16);
  }

 private:
  static constexpr int kLowHalves = 160;
  static constexpr int kPartsSaved = 512;
  static constexpr int kHighHalves = 576;

  mcontext_t& context_;
  uint8_t* area_;
};

// Adds to each 32-bit lane of `sums` the products of the elements of `a` and `b` within that lane.
template <class A, class B>
Ymm dot_lanes(const Ymm& sums, const Ymm& a, const Ymm& b) {
  Ymm result;
  for (size_t lane = 0; lane < result.size(); lane += 4) {
    auto sum = load_from<uint32_t>(&sums[lane]);
    for (size_t at = lane; at < lane + 4; at += sizeof(A))
      sum += load_from<A>(&a[at]) * load_from<B>(&b[at]);
    std::memcpy(&result[lane], &sum, sizeof sum);
  }
  return result;
}

using DotLanes = Ymm (*)(const Ymm&, const Ymm&, const Ymm&);

// The bytes are C4, [~R ~X ~B map], [W ~vvvv L prefix], opcode, ModRM. Null for any other.
DotLanes operation_at(const uint8_t* code) {
  if (code[0] != 0xc4 || (code[1] & 0x1f) != 2 || (code[2] & 0x80) != 0) return nullptr;
  const int prefix = code[2] & 3;
  if (code[3] == 0x50 && prefix == 1) return dot_lanes<uint8_t, int8_t>;
  if (code[3] == 0x50 && prefix == 3) return dot_lanes<int8_t, int8_t>;
  if (code[3] == 0x52 && prefix == 1) return dot_lanes<int16_t, int16_t>;
  return nullptr;
}

// The fourth bit of a register's number: R is bit 7, X bit 6 and B bit 5.
int extension(const uint8_t* code, int bit) { return (~code[1] >> bit & 1) * 8; }

// Moves `next` past the SIB byte and the displacement.
const uint8_t* memory_operand(const uint8_t* code, const uint8_t*& next,
                              const SavedRegisters& registers) {
  const int mode = code[4] >> 6;
  int base = code[4] & 7;
  const bool has_sib = base == 4;
  greg_t address = 0;
  if (has_sib) {
    const uint8_t sib = *next++;
    const int index = (sib >> 3 & 7) + extension(code, 6);
    if (index != 4) address = registers.general(index) << (sib >> 6);
    base = sib & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  if (has_base) address += registers.general(base + extension(code, 5));
  if (mode == 1) address += static_cast<int8_t>(*next++);
  if (mode == 2 || !has_base) {
    address += load_from<int32_t>(next);
    next += 4;
  }
  return has_base || has_sib ? std::bit_cast<const uint8_t*>(address) : next + address;
}

// Returns the address of the next instruction.
const uint8_t* execute(const uint8_t* code, DotLanes operation, SavedRegisters& registers) {
  const size_t width = (code[2] & 4) != 0 ? 32 : 16;
  const int target = (code[4] >> 3 & 7) + extension(code, 7);
  const uint8_t* next = code + 5;
  Ymm second{};
  if (code[4] >> 6 == 3) {
    second = registers.vector((code[4] & 7) + extension(code, 5));
  } else {
    std::memcpy(second.data(), memory_operand(code, next, registers), width);
  }
  Ymm result = operation(registers.vector(target), registers.vector(~code[2] >> 3 & 15), second);
  std::memset(result.data() + width, 0, result.size() - width);
  registers.set_vector(target, result);
  return next;
}

// qemu-x86_64 enters a handler with the stack misaligned.
[[gnu::force_align_arg_pointer]] void on_illegal_instruction(int, siginfo_t*, void* user_context) {
  mcontext_t& context = static_cast<ucontext_t*>(user_context)->uc_mcontext;
  const auto* code = std::bit_cast<const uint8_t*>(context.gregs[REG_RIP]);
  if (operation_at(code) == nullptr) std::signal(SIGILL, SIG_DFL);
  SavedRegisters registers(context);
  // A signal costs far more than an instruction, so a run of them is done at once.
  while (const DotLanes operation = operation_at(code)) {
    code = execute(code, operation, registers);
    ++trapped_instructions;
  }
  context.gregs[REG_RIP] = std::bit_cast<greg_t>(code);
}

}  // namespace

void emulate_vex_vnni() {
  struct sigaction action{};
  action.sa_sigaction = on_illegal_instruction;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
}

int64_t emulated_vnni_count() { return trapped_instructions; }

}  // namespace tb::test

#else

void tb::test::emulate_vex_vnni() {}

int64_t tb::test::emulated_vnni_count() { return 0; }

#endif
