// An arm as typed.
#include "arms/parse.h"
#include "fuzz/target.h"
#include "support/error.h"

namespace tb::fuzz {
namespace {

std::vector<std::string> arm_seeds() {
  return {"dot", " q8_0/r4 @ avx2 + clang-19 : slower-5",
          "file:my kernels/a.c++#q8_0/mine@avx2+g++-12:by-token", "FILE:../a@b.so",
          "q4_0/ggml:../llama.cpp@haswell:no-repack:slower-3"};
}

void run_arm(std::string_view input) {
  // Users copy this text from a run into their next command.
  const std::string stored = parse_arm(input).text();
  std::string read_back;
  try {
    read_back = parse_arm(stored).text();
  } catch (const InputError& error) {
    read_back = error.what();
  }
  require(read_back == stored, "an arm's text reads back as itself");
}

}  // namespace

const Target kArmTarget = {"arm", arm_seeds, run_arm};

}  // namespace tb::fuzz
