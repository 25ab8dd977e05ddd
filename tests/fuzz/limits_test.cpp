// Text just within a limit is read, and text just past it is refused.
#include "imports/limits.h"

#include <gmock/gmock.h>

#include <functional>

#include "fuzz/target.h"
#include "imports/import.h"
#include "results/json_text.h"
#include "support/error.h"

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

void read_results(std::string_view text) { parse_results(text); }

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

TEST(Limits, OfAnImportedFile) {
  const std::string json = R"({"n_gen":1,"avg_ts":1})";
  expect_limit(
      read_results, [&](size_t n) { return json + std::string(n - json.size(), ' '); },
      import_limits::kFileBytes, "above the limit of 16 MiB");
  expect_limit(
      read_results, [&](size_t n) { return json + std::string(n - 2, ','); },
      import_limits::kSeparators, "1048577 lines and values");
  EXPECT_THAT(
      [] { read_results_file("/dev/zero"); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("/dev/zero: the file is larger")));
}

TEST(Limits, OfAnImportedTable) {
  expect_limit(
      read_results, [](size_t n) { return "test,t/s\npp1,1\n" + std::string(n, 'a'); },
      import_limits::kLineBytes, "line 3: it is above the limit");
  expect_limit(
      read_results,
      [](size_t n) { return "|test|t/s|\n|pp1|1|\n" + std::string(n - 1, 'a') + "|"; },
      import_limits::kLineBytes, "line 3: it is above the limit");
  expect_limit(
      read_results, [](size_t n) { return "pp1\ttg1\n" + repeated("1\t1\n", n); },
      import_limits::kRows / 2, "line 25002: over 50000 rows");
}

// Each column of rates makes a row, which stores all the other columns again.
TEST(Limits, OfWhatATableExpandsTo) {
  std::string header = "model";
  for (int column = 1; column < 256; ++column) header += ",pp" + std::to_string(column);
  const std::string row = "m" + repeated(",1", 255) + "\n";
  expect_limit(
      read_results, [&](size_t n) { return header + "\n" + repeated(row, n); }, 13,
      "line 15: over 32 MiB");
}

TEST(Limits, OfImportedJson) {
  const auto object = [](const std::string& rest) {
    return R"({"n_gen":1,"avg_ts":1)" + rest + "}";
  };
  expect_limit(
      read_results,
      [&](size_t n) { return object(",\"a\":" + repeated("[", n - 1) + repeated("]", n - 1)); },
      kDeepestJson, "nested too deeply");
  expect_limit(
      read_results, [&](size_t n) { return object(repeated(",\"a\":0", n - 2)); },
      import_limits::kKeys, "too many keys");
}

}  // namespace
}  // namespace tb::fuzz
