#include "imports/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "imports/input_text.h"
#include "support/error.h"
#include "support/text.h"

namespace tb {
namespace {

// Beyond any time, rate or count, and small enough for products of them to stay finite.
constexpr double kLargestNumber = 1e18;
constexpr double kSmallestNumber = 1e-18;

bool all_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The digits of a whole number, which may be grouped in threes by any one separator.
std::optional<std::string> ungrouped(std::string_view text) {
  const size_t first = text.find_first_of(".,' ");
  std::string digits(text.substr(0, first));
  if (first != std::string_view::npos) {
    if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return {};
    for (size_t at = first; at < text.size(); at += 4) {
      if (text[at] != text[first]) return {};
      digits += text.substr(at + 1, 3);
    }
  }
  return all_digits(digits) ? std::optional(digits) : std::nullopt;
}

std::optional<double> read_with_mark(std::string_view text, char decimal_mark) {
  const size_t end = std::min({text.find(decimal_mark), text.find_first_of("eE"), text.size()});
  std::optional<std::string> plain = ungrouped(text.substr(0, end));
  if (!plain) return {};
  *plain += text.substr(end);
  std::ranges::replace(*plain, decimal_mark, '.');
  double value = 0;
  const char* last = plain->data() + plain->size();
  const auto [stop, error] = std::from_chars(plain->data(), last, value);
  return stop == last && error == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace

void NumberReader::observe(std::string_view text) {
  const bool with_point = read_with_mark(text, '.').has_value();
  const bool with_comma = read_with_mark(text, ',').has_value();
  saw_point_ = saw_point_ || (with_point && !with_comma);
  saw_comma_ = saw_comma_ || (with_comma && !with_point);
}

double NumberReader::number(std::string_view text) const {
  const std::optional<double> with_point = read_with_mark(text, '.');
  const std::optional<double> with_comma = read_with_mark(text, ',');
  if (!with_point && !with_comma) throw InputError(cited(text) + " is not a positive number");
  if (with_point && with_comma && with_point != with_comma && saw_point_ == saw_comma_) {
    throw InputError(cited(text) +
                     " may have a decimal mark or a thousands separator, and the file's other "
                     "numbers do not tell which; write it with two or four decimals");
  }
  const double value = with_point && (saw_point_ || !with_comma) ? *with_point : *with_comma;
  if (value > kLargestNumber || (value > 0 && value < kSmallestNumber)) {
    throw InputError(cited(text) + " is out of range");
  }
  return value;
}

int64_t NumberReader::count(std::string_view text) const {
  const double value = number(text);
  if (value != std::floor(value)) throw InputError(cited(text) + " is not a whole number");
  return static_cast<int64_t>(value);
}

MeanText split_mean(std::string_view cell) {
  // People append a unit, or a remark such as "(+5%)".
  if (cell.ends_with(')')) cell = trim(cell.substr(0, cell.rfind('(')));
  for (const std::string_view unit : {"t/s", "tok/s", "tokens/s"}) {
    if (cell.ends_with(unit)) cell = trim(cell.substr(0, cell.size() - unit.size()));
  }
  // The first two are what Windows' code pages make of the sign; the last two, where it was lost.
  for (const std::string_view sign :
       {"Â±", "┬▒", "±", "+/-", "+-", "&plusmn;", "$\\pm$", "\ufffd", "?"}) {
    const size_t at = cell.find(sign);
    if (at == std::string_view::npos) continue;
    return {trim(cell.substr(0, at)), trim(cell.substr(at + sign.size()))};
  }
  return {cell, {}};
}

double mean_of(std::span<const double> values) {
  double mean = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  return mean;
}

std::optional<double> spread_of(std::span<const double> values) {
  if (values.size() < 2) return {};
  const double mean = mean_of(values);
  if (mean <= 0) return {};
  double squares = 0;
  for (const double value : values) squares += std::pow(value / mean - 1, 2);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

}  // namespace tb
