#include "support/name_text.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/json.h"
#include "support/random.h"

namespace tb {
namespace {

TEST(NameText, EscapesOnlyWhatIsNotUtf8) {
  EXPECT_EQ(name_as_text("a\\b \"é\" 模型 🦙.cpp"), "a\\b \"é\" 模型 🦙.cpp");
  EXPECT_EQ(name_as_text("é/caf\xe9.cpp"), R"(é/caf\xE9.cpp)");
  EXPECT_EQ(name_as_text("\xed\xa0\x80 \xc0\xaf \xe6\xa8"), R"(\xED\xA0\x80 \xC0\xAF \xE6\xA8)");
  EXPECT_EQ(name_as_text(R"(caf\xE9.cpp)"), R"(caf\x5CxE9.cpp)");
  EXPECT_EQ(utf8_text("caf\\xE9 caf\xe8"), R"(caf\xE9 caf\xE8)");
}

TEST(NameText, AnyNameComesBackFromJson) {
  constexpr std::string_view kBytes = "\\\\xx5CE9\"\xc3\xa9\xe9\xed\xa0\x80\xf4\x90\xff";
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string name(random.below(9), ' ');
    for (char& byte : name) byte = kBytes[random.below(kBytes.size())];
    const std::string stored = Json(name_as_text(name)).dump();
    ASSERT_EQ(name_from_text(Json::parse(stored).get<std::string>()), name) << stored;
  }
}

}  // namespace
}  // namespace tb
