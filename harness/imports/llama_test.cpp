#include "imports/llama_test.h"

#include <fmt/core.h>

#include <charconv>

#include "support/text.h"

namespace tb {
namespace {

// Takes `prefix` and the number after it off the front of `text`; 0 if they are not there.
int64_t take_count(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return 0;
  uint32_t count = 0;
  const auto [end, error] =
      std::from_chars(text.data() + prefix.size(), text.data() + text.size(), count);
  if (error == std::errc()) text.remove_prefix(end - text.data());
  return count;
}

}  // namespace

std::string LlamaTest::name() const {
  std::string text = prompt > 0 ? fmt::format("pp{}", prompt) : "";
  if (generated > 0) text += fmt::format("{}tg{}", prompt > 0 ? "+" : "", generated);
  return depth > 0 ? fmt::format("{} @ d{}", text, depth) : text;
}

std::optional<LlamaTest> parse_llama_test(std::string_view text) {
  std::string compact = lower_case(text);
  std::erase_if(compact, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  std::string_view rest = compact;
  LlamaTest test;
  test.prompt = take_count(rest, "pp");
  test.generated = take_count(rest, test.prompt > 0 ? "+tg" : "tg");
  test.depth = take_count(rest, rest.starts_with("@pp") ? "@pp" : "@d");
  if (!rest.empty() || test.prompt + test.generated == 0) return {};
  return test;
}

}  // namespace tb
