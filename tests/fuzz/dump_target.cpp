// A CPUID dump, a copy of /proc/cpuinfo, or the output of lscpu or cpuid -r.
#include "fuzz/target.h"
#include "machine/dump.h"

namespace tb::fuzz {
namespace {

// A made-up hybrid, "GenuineIntel" with AVX2. `kind` is the top byte of leaf 0x1A.
std::string cpuid_core(const std::string& kind) {
  return "CPUID 00000000: 00000020-756E6547-6C65746E-49656E69\n"
         "CPUID 00000001: 00090672-00000000-FFFFFFFF-FFFFFFFF\n"
         "CPUID 00000007: 00000001-00000120-00000000-00008000 [SL 00]\n"
         "CPUID 00000007: 00000010-00000000-00000000-00000000\n"
         "CPUID 0000000D: 00000007-00000340-00000340-00000000 [SL 00]\n"
         "CPUID 0000000D: 00000100-00000240-00000000-00000000 [SL 02]\n"
         "CPUID 0000001A: " +
         kind +
         "000001-00000000-00000000-00000000\n"
         "CPUID 40000000: 40000001-4B4D564B-564B4D56-0000004D\n"
         "CPUID 80000000: 80000004-00000000-00000000-00000000\n"
         "CPUID 80000002: 6564614D-2070752D-00555043-00000000 [Made-up CPU]\n"
         "CPUID 80000004: 00000000-00000000-00000000-00000000\n";
}

std::string arm_processor(const std::string& part) {
  return "processor\t: 0\nFeatures\t: fp asimd asimddp\nCPU implementer\t: 0x41\nCPU part\t: " +
         part + "\n\n";
}

std::vector<std::string> dump_seeds() {
  return {
      "CPUID Manufacturer: GenuineIntel\n" + cpuid_core("40") + cpuid_core("20"),
      arm_processor("0xd05") + arm_processor("0xd0b"),
      std::string("processor : 0\r\nvendor_id : AuthenticAMD\r\ncpu family : 25\r\nmodel : 1\r\n"
                  "model name : Made-up CPU\r\nflags : sse2 ssse3 avx2 hypervisor\r\n"),
      std::string("> Architecture: aarch64\n>   Model name: Cortex-\n>               A55\n"
                  ">   Core(s) per socket: 4\n>   Flags: fp asimd asim\n>          ddp\n"
                  ">   Model name: Cortex-A76\n> Hypervisor vendor: KVM\n"),
      std::string(
          "CPU:\n   0x00000000 0x00: eax=0x00000001 ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n"
          "   0x00000001 0x00: eax=0x00090672 ebx=0x00000000 ecx=0xffffffff edx=0xffffffff\n"
          "   0x80000000 0x00: eax=0x80000000 ebx=0x00000000 ecx=0x00000000 edx=0x00000000\n")};
}

void run_dump(std::string_view input) {
  const std::string folder = folder_name(parse_dump(input, "dump").cpu);
  require(!folder.empty() && folder.find_first_of("/.") == std::string::npos,
          "a CPU's folder has a plain name");
}

}  // namespace

const Target kDumpTarget = {"dump", dump_seeds, run_dump};

}  // namespace tb::fuzz
