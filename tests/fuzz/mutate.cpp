#include "fuzz/mutate.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace tb::fuzz {
namespace {

constexpr std::string_view kOddValues[] = {"",
                                           "0",
                                           "1",
                                           "-1",
                                           "2",
                                           "0.5",
                                           "1e-320",
                                           "1e308",
                                           "-1e308",
                                           "65536",
                                           "2147483647",
                                           "-2147483648",
                                           "9223372036854775807",
                                           "-9223372036854775808",
                                           "18446744073709551615",
                                           "null",
                                           "true",
                                           "false",
                                           "\"\"",
                                           "\"x\"",
                                           "[]",
                                           "{}",
                                           "[0]",
                                           "[null]",
                                           "[[]]",
                                           "[{}]",
                                           "{\"x\":1}",
                                           "\xff",
                                           "\xc3"};

constexpr uint64_t kOddIntegers[] = {0,
                                     1,
                                     2,
                                     8,
                                     9,
                                     42,
                                     255,
                                     1 << 16,
                                     INT32_MAX,
                                     UINT32_MAX,
                                     uint64_t{1} << 40,
                                     INT64_MAX,
                                     uint64_t{1} << 63,
                                     UINT64_MAX};

template <class Items>
auto one_of(const Items& items, Random& random) {
  return items[random.below(std::size(items))];
}

struct Extent {
  size_t begin = 0;
  size_t size = 0;
};

// A JSON value with all that is in it, a table's cell, or what follows a key.
Extent some_value(std::string_view text, Random& random) {
  const size_t mark = text.find_first_of(":,;|[", random.below(text.size()));
  if (mark == std::string_view::npos) return {};
  size_t end = mark + 1;
  for (int depth = 0; end < text.size() && text[end] != '\n'; ++end) {
    if (depth == 0 && text.substr(end, 1).find_first_of(",;|]}") == 0) break;
    if (text[end] == '[' || text[end] == '{') ++depth;
    if (text[end] == ']' || text[end] == '}') --depth;
  }
  return {mark + 1, end - mark - 1};
}

Extent some_line(std::string_view text, Random& random) {
  const size_t begin = text.rfind('\n', random.below(text.size())) + 1;
  return {begin, std::min(text.find('\n', begin), text.size() - 1) + 1 - begin};
}

void put_odd_value(std::string& text, Random& random) {
  const Extent value = some_value(text, random);
  text.replace(value.begin, value.size, one_of(kOddValues, random));
}

void copy_value(std::string& text, Random& random) {
  const Extent from = some_value(text, random);
  const Extent to = some_value(text, random);
  text.replace(to.begin, to.size, text.substr(from.begin, from.size));
}

void put_odd_integer(std::string& bytes, Random& random) {
  const uint64_t value = one_of(kOddIntegers, random);
  const size_t at = random.below(bytes.size());
  std::memcpy(&bytes[at], &value, std::min(size_t{1} << random.below(4), bytes.size() - at));
}

void change_byte(std::string& bytes, Random& random) {
  const char other = one_of(bytes, random);
  bytes[random.below(bytes.size())] = other;
}

void drop_line(std::string& text, Random& random) {
  const Extent line = some_line(text, random);
  text.erase(line.begin, line.size);
}

void copy_line(std::string& text, Random& random) {
  const Extent line = some_line(text, random);
  text.insert(some_line(text, random).begin, text.substr(line.begin, line.size));
}

void cut_short(std::string& bytes, Random& random) { bytes.resize(random.below(bytes.size())); }

constexpr void (*kMutations[])(std::string&, Random&) = {
    put_odd_value, put_odd_value, put_odd_value, copy_value, put_odd_integer,
    change_byte,   drop_line,     copy_line,     cut_short};

}  // namespace

std::string mutated(std::string input, Random& random) {
  while (!input.empty()) {
    one_of(kMutations, random)(input, random);
    if (random.below(4) != 0) break;
  }
  return input;
}

}  // namespace tb::fuzz
