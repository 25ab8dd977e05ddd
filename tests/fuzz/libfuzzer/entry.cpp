// Puts one target under libFuzzer, which leaves arguments with two dashes to us.
//
//   fuzzer --target=NAME [-OPTION...] CORPUS   adds the seeds to the folder, and fuzzes
//   fuzzer --target=NAME FILE...               replays
#include <cstdio>
#include <cstdlib>
#include <span>

#include "fuzz/mutate.h"
#include "fuzz/target.h"
#include "support/files.h"
#include "support/hash.h"

namespace {

const tb::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's interface
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span<char*> arguments(*argv, *argc);
  for (const tb::fuzz::Target* target : tb::fuzz::kTargets) {
    if (arguments.size() > 1 && arguments[1] == "--target=" + std::string(target->name)) {
      chosen = target;
    }
  }
  if (chosen == nullptr) {
    std::fputs("usage: fuzzer --target=NAME [-OPTION...] CORPUS|FILE...\n", stderr);
    std::exit(2);
  }
  const std::filesystem::path corpus = arguments.back();
  if (!is_directory(corpus)) return 0;
  for (const std::string& seed : chosen->seeds()) {
    tb::replace_file(corpus / ("seed-" + tb::hash_of(seed)), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tb::fuzz::accepts(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}

// libFuzzer's own mutations learn from comparisons, and ours keep the syntax. They take turns.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  tb::Random random(seed);
  if (random.below(2) == 0) return LLVMFuzzerMutate(data, size, room);
  char* bytes = reinterpret_cast<char*>(data);
  return tb::fuzz::mutated({bytes, size}, random).copy(bytes, room);
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
