// Folders that tests read from and write to.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>

namespace tb::test {

std::filesystem::path source_dir();

// Golden vectors and sample files, kept beside the checkout.
std::filesystem::path shared_dir();

bool in_ci();

// A fresh folder, removed with everything in it.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tb::test

// Skips the test where the shared folder is absent, except in CI, where that is a failure.
#define TB_REQUIRE_SHARED()                                                   \
  if (!std::filesystem::exists(tb::test::shared_dir())) {                     \
    ASSERT_FALSE(tb::test::in_ci()) << "CI needs " << tb::test::shared_dir(); \
    GTEST_SKIP() << tb::test::shared_dir() << " is absent";                   \
  }
