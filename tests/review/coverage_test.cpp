#include "proof/block_coverage.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "machine/process.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "support/text.h"
#include "variants/compiler.h"

namespace tb {
namespace {

using testing::ElementsAre;

constexpr const char* kLibrary = R"(
  #include <assert.h>
  PADDING
  static const float table[4] = {1, 2, 3, TABLE};
  __attribute__((noinline)) float scaled(float x) { return x * FACTOR; }
  __attribute__((noinline)) float looked_up(int i) { assert(i >= 0); return table[i & 3]; }
  float run(int route, float x) { return route == 0 ? scaled(x) + 1 : looked_up(route) + 1; }
)";

class Library {
 public:
  Library(const char* padding, const char* table, const char* factor) {
    const std::string source = folder_ / "library.c";
    replace_file(source, replaced(replaced(replaced(kLibrary, "PADDING", padding), "TABLE", table),
                                  "FACTOR", factor));
    const auto built = run_program(
        {default_compiler().program, "-x", "c", "-O2", "-shared", "-fPIC", source, "-o", path()});
    EXPECT_TRUE(built.exit.ok());
  }

  [[nodiscard]] std::string path() const { return folder_ / "library.so"; }

  [[nodiscard]] FunctionHashes functions() const {
    FunctionHashes hashes;
    CodeIndex(path()).add_hashes(hashes);
    return hashes;
  }

  // A line for each call: its result, and each function that it executed with that code's hash.
  [[nodiscard]] std::vector<std::string> cover(const std::vector<int>& routes) const {
    const CodeIndex index(path());
    return Child::watch("cover",
                        [&](const Child::Send& send) {
                          void* run = dlsym(dlopen(path().c_str(), RTLD_NOW), "run");
                          cover_library(index, run);
                          for (const int route : routes) {
                            float result = 0;
                            std::thread([&] {
                              result = reinterpret_cast<float (*)(int, float)>(run)(route, 2);
                            }).join();
                            FunctionHashes executed;
                            take_coverage(executed);
                            std::string line = fmt::format("{}", result);
                            for (const auto& [name, hash] : executed)
                              line += fmt::format(" {}={}", name, hash.all);
                            send(line);
                          }
                        })
        .finish()
        .lines;
  }

 private:
  ScratchFolder folder_;
};

TEST(CodeIndex, CodeThatHasOnlyMovedIsTheSame) {
  const Library moved("\n\n\nconst char pad[5000] = {1}; int added(int x) { return pad[x]; }", "4",
                      "1.5f");
  EXPECT_THAT(differing_functions(Library("", "4", "1.5f").functions(), moved.functions()),
              ElementsAre("added"));
}

TEST(CodeIndex, AConstantOrATableIsPartOfItsFunction) {
  const FunctionHashes original = Library("", "4", "1.5f").functions();
  EXPECT_THAT(differing_functions(original, Library("", "4", "1.7f").functions()),
              ElementsAre("scaled"));
  EXPECT_THAT(differing_functions(original, Library("", "5", "1.5f").functions()),
              ElementsAre("looked_up"));
}

TEST(BlockCoverage, ShowsAChangeOnlyInTheCallsThatExecuteIt) {
  const std::vector<std::string> before = Library("", "4", "1.5f").cover({0, 1, 0});
  const std::vector<std::string> after = Library("", "4", "2.5f").cover({0, 1});
  ASSERT_EQ(before.size(), 3);
  ASSERT_EQ(after.size(), 2);
  EXPECT_THAT(before[0], testing::MatchesRegex("4(\\.0)? run=[0-9]+ scaled=[0-9]+"));
  EXPECT_THAT(before[1], testing::MatchesRegex("3(\\.0)? looked_up=[0-9]+ run=[0-9]+"));
  EXPECT_EQ(before[2], before[0]);
  EXPECT_NE(split(after[0], " ").back(), split(before[0], " ").back());
  EXPECT_EQ(after[1], before[1]);
}

TEST(CodeIndex, NamesAreReadable) {
  EXPECT_EQ(readable_name("ggml_vec_dot_q6_K_q8_K"), "ggml_vec_dot_q6_K_q8_K");
  EXPECT_EQ(readable_name("_ZN12_GLOBAL__N_17mul_matILi4EEEviPKv"), "mul_mat");
  EXPECT_EQ(readable_name("_ZN4ggml3cpu6traitsIiE7forwardEv"), "ggml::cpu::traits::forward");
}

}  // namespace
}  // namespace tb
