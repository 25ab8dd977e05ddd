// Runs parity on the kernels and quantizers of a module, whatever CPU or emulator this is.
//
//   module_runner MODULE.so sample|all [PREFIX]
//
// Prints a line for each whose name starts with PREFIX. Its fields, between tabs, are the name, the
// routine's address in the file, the declared instructions, the number of cases, the number of
// instructions that were emulated, and "pass" or why not. The first three come before the check, so
// that a crash has a name.
#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <set>
#include <span>
#include <string>
#include <tuple>

#include "machine_code/vnni_trap.h"
#include "proof/parity.h"
#include "proof/parity_cases.h"

namespace tb::test {
namespace {

constexpr uint64_t kRunnerSeed = 1;

// Emulators are slow. This keeps each kind of data on one token and on a full tile, with rows that
// are long enough for an unrolled loop and its tail, and a few of the other small cases by lot.
ParityOptions sampled_cases(const tb_kernel& kernel, uint64_t seed) {
  return {.wanted = [&kernel, random = Random(seed), seen = std::set<std::tuple<DataKind, bool>>()](
                        const ParityCase& shape) mutable {
    const bool long_enough =
        shape.k >= 512 && shape.k / KernelFormats(kernel).shortest_row() % 2 == 1;
    if (long_enough && seen.emplace(shape.data, shape.tokens == 1).second) return true;
    return shape.data == DataKind::kExactSums && shape.macs() <= 1 << 17 && random.below(10) == 0;
  }};
}

template <class Routine, class Check>
bool report(const std::string& name, Routine* routine, const std::string& declared,
            const Check& check) {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(routine), &module);
  std::printf("%s\t%" PRIxPTR "\t%s\t", name.c_str(),
              reinterpret_cast<uintptr_t>(routine) - reinterpret_cast<uintptr_t>(module.dli_fbase),
              declared.c_str());
  std::fflush(stdout);
  const int64_t emulated_before = emulated_vnni_count();
  Parity parity;
  std::string outcome = "pass";
  try {
    check(parity);
  } catch (const ProofFailure& failure) {
    outcome = failure.what();
  }
  std::printf("%" PRId64 "\t%" PRId64 "\t%s\n", parity.cases,
              emulated_vnni_count() - emulated_before, outcome.c_str());
  std::fflush(stdout);
  return outcome == "pass";
}

bool report_kernel(const tb_kernel& kernel, const std::string& name, bool sample, uint64_t seed) {
  std::string declared;
  for (const char* list : {kernel.instructions, kernel.tile_instructions}) {
    if (list != nullptr) declared += std::string(list) + " ";
  }
  return report(name, kernel.multiply, declared, [&](Parity& parity) {
    check_parity(kernel, seed, parity, sample ? sampled_cases(kernel, seed) : ParityOptions{});
  });
}

bool check_module(const tb_module& module, bool sample, std::string_view prefix) {
  bool passed = true;
  for (const tb_kernel* kernel : std::span(module.kernels, module.kernel_count)) {
    const std::string name = std::string(kernel->weight_format) + "/" + kernel->name;
    // Tiers share their kernels' bodies, so each had better draw other cases.
    const uint64_t seed = derive_seed(kRunnerSeed, name + module.tier);
    if (name.starts_with(prefix)) passed &= report_kernel(*kernel, name, sample, seed);
  }
  for (const tb_quantizer* quantizer : std::span(module.quantizers, module.quantizer_count)) {
    const std::string name = std::string("quantize/") + quantizer->format;
    if (!name.starts_with(prefix)) continue;
    passed &= report(name, quantizer->quantize, "", [&](Parity& parity) {
      parity.cases = 1;
      check_quantizer(*quantizer, kRunnerSeed);
    });
  }
  return passed;
}

}  // namespace
}  // namespace tb::test

int main(int argc, char** argv) {
  const std::string_view cases = argc >= 3 ? argv[2] : "";
  if (argc > 4 || (cases != "sample" && cases != "all")) {
    std::fputs("usage: module_runner MODULE.so sample|all [PREFIX]\n", stderr);
    return 2;
  }
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "tierbench_module") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "module_runner: %s\n", dlerror());
    return 2;
  }
  tb::test::emulate_vex_vnni();
  const tb_module& module = *reinterpret_cast<decltype(&tierbench_module)>(entry)();
  return tb::test::check_module(module, cases == "sample", argc == 4 ? argv[3] : "") ? 0 : 1;
}
