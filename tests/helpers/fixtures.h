// Folders that tests read from and write to.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>

#include "support/scratch_folder.h"

namespace tb::test {

std::filesystem::path source_dir();

// Golden vectors and sample files, kept beside the checkout.
std::filesystem::path shared_dir();

bool in_ci();

struct TempDir : ScratchFolder {
  [[nodiscard]] std::filesystem::path write(std::string_view name, std::string_view content) const;
};

}  // namespace tb::test

// Skips the test where the shared folder is absent, except in CI, where that is a failure.
#define TB_REQUIRE_SHARED()                                                   \
  if (!std::filesystem::exists(tb::test::shared_dir())) {                     \
    ASSERT_FALSE(tb::test::in_ci()) << "CI needs " << tb::test::shared_dir(); \
    GTEST_SKIP() << tb::test::shared_dir() << " is absent";                   \
  }
