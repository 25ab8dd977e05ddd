// Runs parity on the kernels, quantizers and attention of a module, whatever CPU or emulator this
// is.
//
//   module_runner MODULE.so all|sample|record|replay [PREFIX]
//
// Making a case's data and its expected results takes thirty times as long as running the kernel.
// So `record` writes those of the sample to the file "cases", and calls no code of the module's
// tier. `replay` is `sample` with the data from that file.
//
// Prints a line for each whose name starts with PREFIX. Its fields, between tabs, are the name, the
// routine's address in the file, the declared instructions, the number of cases, the number of
// instructions that were emulated, and "pass" or why not. The first three come before the check, so
// that a crash has a name.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <set>
#include <span>
#include <string>
#include <tuple>

#include "machine_code/case_file.h"
#include "machine_code/vnni_trap.h"
#include "ops/model_ops.h"
#include "proof/parity.h"
#include "proof/parity_attention.h"
#include "proof/parity_cases.h"

namespace tb::test {
namespace {

constexpr uint64_t kRunnerSeed = 1;

enum class Mode : uint8_t { kAll, kSample, kRecord, kReplay };
constexpr std::array<std::string_view, 4> kModeNames = {"all", "sample", "record", "replay"};

// Emulators are slow. This keeps each kind of data on one token and on a full tile, with rows that
// are long enough for an unrolled loop and its tail, and a few of the other small cases by lot.
auto sample_of_cases(const tb_kernel& kernel, uint64_t seed) {
  return [&kernel, random = Random(seed),
          seen = std::set<std::tuple<DataKind, bool>>()](const ParityCase& shape) mutable {
    const bool long_enough =
        shape.k >= 512 && shape.k / KernelFormats(kernel).shortest_row() % 2 == 1;
    if (long_enough && seen.emplace(shape.data, shape.tokens == 1).second) return true;
    return shape.data == DataKind::kExactSums && shape.macs() <= 1 << 17 && random.below(10) == 0;
  };
}

ParityOptions options_for(Mode mode, const tb_kernel& kernel, uint64_t seed) {
  if (mode == Mode::kAll) return {};
  return {
      .supply = [mode, in_sample = sample_of_cases(kernel, seed)](
                    const ParityCase& shape, const auto& make) mutable -> std::optional<CaseData> {
        if (!in_sample(shape)) return std::nullopt;
        if (mode == Mode::kSample) return make();
        if (mode == Mode::kReplay) return read_case(shape);
        write_case(make());
        return std::nullopt;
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

bool report_kernel(const tb_kernel& kernel, const std::string& name, Mode mode, uint64_t seed) {
  std::string declared;
  for (const char* list : {kernel.instructions, kernel.tile_instructions}) {
    if (list != nullptr) declared += std::string(list) + " ";
  }
  return report(name, kernel.multiply, declared, [&](Parity& parity) {
    check_parity(kernel, seed, parity, options_for(mode, kernel, seed));
  });
}

bool check_module(const tb_module& module, Mode mode, std::string_view prefix) {
  bool passed = true;
  for (const tb_kernel* kernel : std::span(module.kernels, module.kernel_count)) {
    const std::string name = std::string(kernel->weight_format) + "/" + kernel->name;
    // Tiers share their kernels' bodies, so each had better draw other cases.
    const uint64_t seed = derive_seed(kRunnerSeed, name + module.tier);
    if (name.starts_with(prefix)) passed &= report_kernel(*kernel, name, mode, seed);
  }
  for (const tb_quantizer* quantizer : std::span(module.quantizers, module.quantizer_count)) {
    const std::string name = std::string("quantize/") + quantizer->format;
    if (!name.starts_with(prefix) || mode == Mode::kRecord) continue;
    passed &= report(name, quantizer->quantize, "", [&](Parity& parity) {
      parity.cases = 1;
      check_quantizer(*quantizer, kRunnerSeed);
    });
  }
  const bool makes_its_data = mode == Mode::kAll || mode == Mode::kSample;
  if (module.model_ops != nullptr && makes_its_data &&
      std::string("attention").starts_with(prefix)) {
    const ops::Attend attend = module.model_ops->attend;
    passed &= report("attention", attend, "", [&](Parity& parity) {
      check_attention(attend, derive_seed(kRunnerSeed, module.tier), parity, {},
                      mode == Mode::kAll ? 1 : 7);
    });
  }
  return passed;
}

}  // namespace
}  // namespace tb::test

int main(int argc, char** argv) {
  using tb::test::kModeNames;
  const auto* const named = std::ranges::find(kModeNames, argc >= 3 ? argv[2] : "");
  if (argc > 4 || named == kModeNames.end()) {
    std::fputs("usage: module_runner MODULE.so all|sample|record|replay [PREFIX]\n", stderr);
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
  const auto mode = static_cast<tb::test::Mode>(named - kModeNames.begin());
  return tb::test::check_module(module, mode, argc == 4 ? argv[3] : "") ? 0 : 1;
}
