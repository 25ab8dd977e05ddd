#include "explain/operation.h"

#include <algorithm>

#include "proof/instruction.h"

namespace tb {
namespace {

// -1 for a register that carries no result, such as a segment's.
int number_of(ZydisRegister name) {
  if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_FLAGS) return kFlagsRegister;
  if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MASK)
    return name == ZYDIS_REGISTER_K0 ? -1 : kFirstMask + ZydisRegisterGetId(name);
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64) return ZydisRegisterGetId(whole);
  if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM)
    return kFirstVector + ZydisRegisterGetId(whole);
  return -1;
}

void add_register(std::vector<int>& list, ZydisRegister name) {
  if (const int number = number_of(name); number >= 0) list.push_back(number);
}

}  // namespace

Operation86::Operation86(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const Code code(reinterpret_cast<const uint8_t*>(address), ZYDIS_MAX_INSTRUCTION_LENGTH);
  KnownRegisters unknown{};
  std::string encoded(code.begin(), code.begin() + decode_x86(code, address, unknown).length);
  make_decodable({reinterpret_cast<uint8_t*>(encoded.data()), encoded.size()});
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, encoded.data(), encoded.size(), &decoded,
                                           operands.data())))
    return;
  const std::string_view mnemonic = ZydisMnemonicGetString(decoded.mnemonic);
  if (mnemonic == "nop") return;
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    const bool is_read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    const bool is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (is_read) add_register(reads, operand.reg.value);
      if (is_written) add_register(writes, operand.reg.value);
      has_vector = has_vector || is_vector_register(number_of(operand.reg.value));
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      add_register(reads, operand.mem.base);
      add_register(reads, operand.mem.index);
      if (operand.mem.type != ZYDIS_MEMOP_TYPE_MEM ||
          operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        continue;
      loads = is_read;
      stores = is_written;
      bytes = mnemonic.starts_with("prefetch") ? 1 : operand.size / 8;
      memory_ = operand.mem;
    }
  }
  // x ^ x waits for nothing.
  const bool zeroes = mnemonic.find("xor") != std::string_view::npos && !loads;
  if (zeroes && reads.size() == 2 && reads[0] == reads[1]) reads.clear();
}

uintptr_t Operation86::accessed(const ExecutedStep& step) const {
  const auto value = [&](ZydisRegister name) -> uint64_t {
    if (name == ZYDIS_REGISTER_RIP) return step.address + decoded.length;
    const int number = number_of(name);
    return number >= 0 && number < kFirstVector ? step.integers[number] : 0;
  };
  return value(memory_.base) + value(memory_.index) * memory_.scale + memory_.disp.value;
}

}  // namespace tb
