// The llama.cpp that scripts/test installs.
#pragma once

#include <cstdlib>

#include "arms/ggml_choice.h"
#include "helpers/fixtures.h"

namespace tb::test {

class WithLlamaCpp : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("TIERBENCH_LLAMA_CPP");
    if (folder == nullptr) {
      ASSERT_FALSE(in_ci()) << "CI needs TIERBENCH_LLAMA_CPP";
      GTEST_SKIP() << "TIERBENCH_LLAMA_CPP is not set";
    }
    folder_ = folder;
  }

  ArmChoice build_for(std::string_view format) {
    return choose_ggml_arm({folder_}, *find_format(format), files_);
  }

 private:
  std::filesystem::path folder_;
  FilePaths files_;
};

}  // namespace tb::test
