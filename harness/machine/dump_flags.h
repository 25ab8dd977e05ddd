// Linux's list of a CPU's flags, which may have been wrapped or cut off on its way here.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "machine/dump_lines.h"

namespace tb {

class FlagList {
 public:
  // From the value of `first`, and from those lines of `after` that continue it.
  FlagList(const DumpLine& first, DumpLines after);

  [[nodiscard]] bool has(std::string_view flag) const;

  // Those that the architecture's decoder reports. Throws InputError for a list that is cut off,
  // and sets `warning` for one that may be.
  [[nodiscard]] std::set<std::string> features(bool arm, std::string& warning) const;

 private:
  void add_line(std::string_view text);
  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> flags) const;
  [[nodiscard]] bool is_past_all_features() const;
  [[nodiscard]] bool is_past_x86_tiers() const;
  [[nodiscard]] bool is_past_arm_tiers() const;

  DumpLine first_;
  std::vector<std::string> words_;
  std::string text_;     // its lines, joined by spaces
  bool closed_ = false;  // the text shows where the list ends
};

}  // namespace tb
