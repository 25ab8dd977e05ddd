#include "review/uncompiled.h"

#include <gmock/gmock.h>

#include "support/files.h"
#include "support/scratch_folder.h"
#include "support/text.h"

namespace tb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr const char* kSource = R"(
void ggml_vec_dot(int n) {
#if defined(__riscv_v_intrinsic)
    risc();
#elif defined(__AVX2__) && defined(__AVX__)
    wide();
#elif defined __AVX__ // older
    narrow();
#else
    plain();
#endif
#if !defined(__AVX2__)
    negated();
#endif
}
)";

std::vector<std::pair<std::string, std::string>> after_changing(
    const char* word, const char* file = "ggml-cpu/quants.c") {
  const ScratchFolder folder;
  const auto tree = [&](const char* name, const std::string& source) {
    const std::filesystem::path root = folder / name;
    create_directories((root / "src" / file).parent_path());
    replace_file(root / "src/ggml.c", "");
    replace_file(root / "src" / file, source);
    return GgmlBuild{.tree = {.include_folders = {root / "include"}}, .options = "avx avx2"};
  };
  return uncompiled_changes(tree("a", kSource), tree("b", replaced(kSource, word, "changed")));
}

TEST(Uncompiled, SaysWhyTheChangedLinesAreLeftOut) {
  EXPECT_THAT(after_changing("risc()"), ElementsAre(Pair("this CPU lacks rvv", "ggml_vec_dot")));
  for (const char* word : {"narrow", "plain"})
    EXPECT_THAT(after_changing(word),
                ElementsAre(Pair(HasSubstr("a higher tier won"), "ggml_vec_dot")));
  EXPECT_THAT(after_changing("wide", "ggml-cuda/mmq.cu"),
              ElementsAre(Pair(HasSubstr("another backend"), "ggml-cuda/mmq.cu")));
  EXPECT_THAT(after_changing("wide", "ggml-cpu/arch/s390/quants.c"),
              ElementsAre(Pair(HasSubstr("another architecture"), testing::_)));
}

TEST(Uncompiled, SaysNothingOfLinesThatAreCompiledOrMayBe) {
  EXPECT_THAT(after_changing("wide"), testing::IsEmpty());
  EXPECT_THAT(after_changing("negated"), testing::IsEmpty());
}

}  // namespace
}  // namespace tb
