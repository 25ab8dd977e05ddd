#include "arms/parse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>
#include "arms/kind.h"

namespace tb {
namespace {

// Twice the longest path.
constexpr size_t kLongestArm = 8192;

// Takes the first `mark`, and all after it, off `rest`.
std::string take_from(char mark, std::string_view& rest, std::string_view arm) {
  const size_t at = rest.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view taken = trim(rest.substr(at + 1));
  if (taken.empty()) throw InputError(fmt::format("{}: nothing follows the '{}'", arm, mark));
  rest = trim(rest.substr(0, at));
  return std::string(taken);
}

// Of "[format/]name", notes the format and returns the name.
std::string take_format(std::string_view text, ArmId& id) {
  const size_t slash = text.find('/');
  if (slash != std::string_view::npos) id.format = text.substr(0, slash);
  return std::string(text.substr(slash + 1));
}

// Takes "[format/]kind:path" off `rest`, if it begins so.
void take_source(std::string_view& rest, ArmId& id) {
  const size_t colon = rest.find(':');
  ArmId source;
  source.kind = lower_case(take_format(rest.substr(0, colon), source));
  const ArmKind* kind = find_kind(source.kind);
  if (colon == std::string_view::npos || kind == nullptr || source.kind.empty()) return;
  source.path = rest.substr(colon + 1, kind->path_length(rest.substr(colon + 1)));
  rest.remove_prefix(colon + 1 + source.path.size());
  id = std::move(source);
}

void read_modes(std::vector<std::string> typed, ArmId& id, std::string_view arm) {
  constexpr std::string_view kSlower = "slower-";
  const std::vector<std::string> known = kind_of(id).modes();
  for (const std::string& mode : known) {
    if (std::erase_if(typed, [&](const std::string& each) { return same_name(each, mode); }) > 0)
      id.modes.push_back(mode);
  }
  for (const std::string& other : typed) {
    id.slower_percent = other.starts_with(kSlower)
                            ? whole_number<int>(other.substr(kSlower.size())).value_or(0)
                            : 0;
    if (id.slower_percent > 0) continue;
    throw InputError(
        fmt::format("unknown arm '{}': only {}'slower-N' may follow a colon", arm,
                    known.empty() ? "" : fmt::format("'{}' or ", fmt::join(known, "', '"))));
  }
}

ArmId parse_fields(std::string_view arm) {
  ArmId id;
  std::string_view rest = trim(arm);
  take_source(rest, id);
  const std::string modes = take_from(':', rest, arm);
  id.compiler = take_from('+', rest, arm);
  id.tier = take_from('@', rest, arm);
  id.kernel = take_format(id.kind.empty() ? std::string(rest) : take_from('#', rest, arm), id);
  if (!id.compiler.empty() && !is_compiler_name(id.compiler)) {
    throw InputError(fmt::format(
        "{}: '{}' is no compiler's name; the tier goes before the '+', and a path or flags go in "
        "a scenario's [compilers.NAME]",
        arm, id.compiler));
  }
  read_modes(split(modes, ":"), id, arm);
  return id;
}

}  // namespace

ArmId parse_arm(std::string_view arm) {
  if (arm.size() > kLongestArm) {
    throw InputError(fmt::format("{}...: an arm of {} bytes is above the limit of {}",
                                 arm.substr(0, 40), arm.size(), kLongestArm));
  }
  ArmId id = parse_fields(arm);
  // An id's text has no spaces around its marks, so "ggml :by-token" would come to mean a build.
  if (parse_fields(id.text()) != id)
    throw InputError(fmt::format("{}: is ambiguous; did you mean '{}'?", arm, id.text()));
  return id;
}

bool is_compiler_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '_' || c == '.';
  });
}

std::string peer_name(const ArmId& id) {
  const bool braced = id.path.starts_with('{') && id.path.ends_with('}');
  return braced ? id.path.substr(1, id.path.size() - 2) : "";
}

}  // namespace tb
