// The library's own parser is the oracle.
#include "support/json_tree.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

namespace tb {
namespace {

template <class Parse>
std::string outcome_of(Parse parse) {
  try {
    return parse().dump();
  } catch (const Json::parse_error& error) {
    return fmt::format("byte {}: {}", error.byte, error.what());
  } catch (const Json::out_of_range& error) {
    return error.what();
  }
}

void expect_as_the_library(const std::string& text) {
  EXPECT_EQ(outcome_of([&] { return json_tree(text); }),
            outcome_of([&] { return Json::parse(text); }))
      << text;
}

TEST(JsonTree, ReadsEveryKindOfValueAndRefusesEveryPartOfOne) {
  const std::string text =
      R"({"z": [null, true, -1, 18446744073709551615, 2.5e-3, "\u00e9\n", [], {}, [["a", 1]]],)"
      R"( "a": {"z": {"": false}, "b": [{"c": 1}, {"c": 2}]}})";
  for (size_t length = 0; length <= text.size(); ++length) {
    expect_as_the_library(text.substr(0, length));
  }
  for (const char* other : {"7", "\xEF\xBB\xBF[]", "[] []", "[1e999]", "\"\xFF\""}) {
    expect_as_the_library(other);
  }
}

TEST(JsonTree, ARepeatedKeyKeepsItsFirstPlaceAndTakesItsLastValue) {
  EXPECT_EQ(json_tree(R"({"b": 1, "a": 2, "b": [3]})").dump(), R"({"b":[3],"a":2})");
  std::string text = "{";
  for (int key = 200; key > 0; --key) {
    text += fmt::format(R"("{}": {{"of": {}}}, )", key % 70, key);
    expect_as_the_library(text + R"("last": 0})");
  }
}

}  // namespace
}  // namespace tb
