#include "proof/reachable_code.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "helpers/fixtures.h"
#include "machine/process.h"
#include "proof/instruction.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

// In the order of reachable_code.c.
constexpr const char* kGuilty =
    "in_a_tail by_a_tail_call in_a_switch by_a_table by_a_pointer by_a_constructor";
constexpr const char* kClean =
    "never_returns clean clean_switch by_a_clean_table reads_text calls_libgcc "
    "scaled scaled_again other_constant other_table";

std::map<std::string, ReachableCode> routines_of(const ModuleFile& file) {
  const std::vector<std::string> names = split(std::string(kGuilty) + " " + kClean, " ");
  std::map<std::string, ReachableCode> routines;
  for (const auto& [word, pointer] : file.pointers) {
    const ModuleFile::Section* section = file.sections.around(word);
    if (section != nullptr && section->name == "routines")
      routines[names.at((word - section->begin) / 8)] = reachable_code(file, {pointer.target});
  }
  return routines;
}

class Reachable : public testing::TestWithParam<const char*> {};

TEST_P(Reachable, FindsAllThatCanExecuteAndNothingElse) {
  std::vector<std::string> command = split(GetParam(), " ");
  if (find_program(command[0]).empty()) GTEST_SKIP() << command[0] << " is not installed";
  const test::TempDir folder;
  command.insert(command.end(), {"-fPIC", "-shared", "-o", folder / "module.so", "-x", "c",
                                 test::source_dir() / "tests/proof/reachable_code.c"});
  ASSERT_TRUE(Child::spawn(command).wait().ok());
  const auto routines = routines_of(read_module_file(folder / "module.so"));

  const auto foreign_in = [&](const std::string& name) {
    std::string features;
    for (const Instruction& instruction : routines.at(name).by_feature) {
      if (!implies_feature({}, instruction.feature)) features += instruction.feature;
    }
    return features;
  };
  for (const std::string& name : split(kGuilty, " "))
    EXPECT_THAT(foreign_in(name), testing::AnyOf("avx512_vnni", "asimddp")) << name;
  // Without symbols, nothing tells where one table ends and the next begins.
  const bool stripped = std::ranges::count(command, "-s") > 0;
  for (const std::string& name : split(kClean, " ")) {
    if (stripped && name == "by_a_clean_table") continue;
    EXPECT_EQ(foreign_in(name), "") << name;
  }

  EXPECT_TRUE(routines.at("by_a_constructor").has_state);
  EXPECT_FALSE(routines.at("by_a_table").has_state);
  const std::string scaled = routines.at("scaled").fingerprint;
  EXPECT_NE(routines.at("other_constant").fingerprint, scaled);
  EXPECT_NE(routines.at("other_table").fingerprint, scaled);
  if (std::string_view(GetParam()).starts_with("clang")) {  // GCC merges equal functions
    EXPECT_EQ(routines.at("scaled_again").fingerprint, scaled);
  }
}

INSTANTIATE_TEST_SUITE_P(Compilers, Reachable,
                         testing::Values("g++ -O3", "g++ -O0", "g++ -O2 -s -fno-plt",
                                         "clang++-19 -O3", "aarch64-linux-gnu-g++ -O3",
                                         "aarch64-linux-gnu-g++ -O0",
                                         "clang++-19 -O3 -fno-asynchronous-unwind-tables"));

TEST(ModuleFile, OneThatIsCutShortIsRefusedByName) {
  const std::string whole = read_file(module_dir() / "scalar.so");
  const test::TempDir folder;
  for (const size_t size : {size_t{10}, whole.size() / 2, whole.size() - 1}) {
    EXPECT_THAT([&] { read_module_file(folder.write("cut.so", whole.substr(0, size))); },
                testing::ThrowsMessage<InputError>(testing::EndsWith("cut.so: damaged ELF file")));
  }
}

}  // namespace
}  // namespace tb
