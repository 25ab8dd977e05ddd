#include "ggml/engine_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tb {
namespace {

struct KnownOption {
  std::vector<std::string> names;   // the stored one first
  std::vector<std::string> values;  // empty for a count
};

const std::vector<KnownOption>& known_options() {
  static const std::vector<std::string> types = {"f32",  "f16",  "bf16", "q8_0",  "q4_0",
                                                 "q4_1", "q5_0", "q5_1", "iq4_nl"};
  static const std::vector<KnownOption> options = {
      {{"flash_attn", "fa"}, {"0", "1", "auto"}}, {{"type_k", "cache-type-k", "ctk"}, types},
      {{"type_v", "cache-type-v", "ctv"}, types}, {{"n_batch", "batch-size", "b"}},
      {{"n_ubatch", "ubatch-size", "ub"}},        {{"swa_full"}, {"0", "1"}},
  };
  return options;
}

const KnownOption& option_named(std::string_view typed) {
  std::vector<std::string> names;
  for (const KnownOption& option : known_options()) {
    if (std::ranges::any_of(option.names, [&](const auto& name) { return same_name(name, typed); }))
      return option;
    names.push_back(option.names.front());
  }
  throw InputError(fmt::format("unknown option '{}'; {}", typed, suggestion(typed, names)));
}

std::string checked_value(const KnownOption& option, std::string value) {
  if (option.values.empty()) {
    if (whole_number<int32_t>(value).value_or(0) > 0) return value;
    throw InputError("expected a number of tokens");
  }
  if (value == "on" || value == "true") value = "1";
  if (value == "off" || value == "false") value = "0";
  if (std::ranges::count(option.values, value) > 0) return value;
  throw InputError(fmt::format("expected one of {}", fmt::join(option.values, ", ")));
}

}  // namespace

BuildOptions parse_engine_options(const std::vector<std::string>& typed) {
  BuildOptions options;
  for (const std::string& each : typed) {
    at_place("--engine-option " + each, [&] {
      const size_t mark = each.find('=');
      if (mark == std::string::npos) throw InputError("expected NAME=VALUE");
      const KnownOption& option = option_named(each.substr(0, mark));
      const std::string value = checked_value(option, lower_case(trim(each.substr(mark + 1))));
      if (!options.emplace(option.names.front(), value).second) throw InputError("given twice");
    });
  }
  return options;
}

}  // namespace tb
