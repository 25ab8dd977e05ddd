// Numbers as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tb {

// Reads "1,234.5", "1.234,5", "1 234,5" and "1.2E+09". Only the other numbers of a file can tell
// what "1,234" is, so the reader is shown all of them first.
class NumberReader {
 public:
  void observe(std::string_view text);

  // Throws InputError for anything but a finite number that is not negative and reads one way.
  [[nodiscard]] double number(std::string_view text) const;
  [[nodiscard]] int64_t count(std::string_view text) const;

 private:
  bool saw_point_ = false;
  bool saw_comma_ = false;
};

// The parts of "228.18 ± 0.03". The deviation may be empty.
struct MeanText {
  std::string_view mean;
  std::string_view deviation;
};
MeanText split_mean(std::string_view cell);

// Of at least one value.
double mean_of(std::span<const double> values);

// The standard deviation over the mean. Nothing for a single value, or a mean of zero.
std::optional<double> spread_of(std::span<const double> values);

}  // namespace tb
