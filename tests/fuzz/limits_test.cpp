// Text just within a limit is read, and text just past it is refused.

#include <gmock/gmock.h>

#include <functional>

#include <nlohmann/json.hpp>
#include "fuzz/target.h"
#include "support/error.h"
#include "support/json_text.h"
#include "support/toml_table.h"

namespace tb::fuzz {
namespace {

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

void expect_limit(void (*read)(std::string_view), const std::function<std::string(size_t)>& make,
                  size_t most, const std::string& message) {
  SCOPED_TRACE(message);
  EXPECT_NO_THROW(read(make(most)));
  EXPECT_THAT([&] { read(make(most + 1)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
}

TEST(Limits, OfAnArm) {
  expect_limit(
      kArmTarget.run, [](size_t n) { return std::string(n, 'a'); }, 8192, "an arm of 8193 bytes");
}

TEST(Limits, OfADump) {
  const std::string dump = kDumpTarget.seeds().back();
  expect_limit(
      kDumpTarget.run, [&](size_t n) { return "\n" + std::string(n, 'a') + "\n" + dump; }, 65536,
      "dump:2: the line is above the limit");
}

TEST(Limits, OfStoredJson) {
  const auto read = [](std::string_view text) { parse_json(text, {.values = 6000}); };
  expect_limit(
      read, [](size_t n) { return repeated("[", n) + repeated("]", n); }, 32, "nested too deeply");
  expect_limit(
      read, [](size_t n) { return "{" + repeated("\"a\":0,", n - 1) + R"("b":":"})"; }, 5000,
      "too many keys");
  expect_limit(
      read, [](size_t n) { return "[" + repeated("0,", n - 2) + "\",\"]"; }, 6000,
      "too many values");
}

TEST(Limits, OfToml) {
  const auto read = [](std::string_view text) { parse_toml(text, "s.toml"); };
  expect_limit(
      read, [](size_t n) { return "a = " + repeated("[", n) + repeated("]", n); }, 16,
      "limit of 16");
  expect_limit(read, [](size_t n) { return repeated("a.", n - 1) + "a = 1"; }, 16, "limit of 16");
  expect_limit(read, [](size_t n) { return "# " + repeated(".", n); }, kMostTomlDots, "more dots");
  EXPECT_THROW(read(repeated("a.", kMostTomlDots) + "a = 1"), InputError);
}

}  // namespace
}  // namespace tb::fuzz
