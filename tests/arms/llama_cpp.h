// The llama.cpp that scripts/test installs.
#pragma once

#include <cstdlib>

#include "arms/arms.h"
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

  ArmChoice build_for(std::string_view format) const {
    return choose_arm({.kind = "ggml", .path = folder_}, *find_format(format));
  }

 private:
  std::string folder_;
};

}  // namespace tb::test
