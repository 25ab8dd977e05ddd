// The lines of a CPU dump, as pasted into a mail or an issue.
#include <fmt/format.h>

#include <algorithm>

#include "machine/dump_formats.h"
#include "support/error.h"
#include "support/text.h"

namespace tb {
namespace {

// A fence on a line of its own is kept, since it ends a list of flags.
std::string_view without_markup(std::string_view line) {
  line = trim(line.substr(std::min(line.find_first_not_of("> \t"), line.size())));
  if (line.starts_with('`') && line.find(':') == std::string_view::npos) return line;
  line.remove_prefix(std::min(line.find_first_not_of('`'), line.size()));
  return trim(line.substr(0, line.find_last_not_of('`') + 1));
}

}  // namespace

std::string DumpLine::remark(std::string_view cause) const {
  return fmt::format("{}:{}: {}", *source, number, cause);
}

void DumpLine::refuse(std::string_view cause) const { throw InputError(remark(cause)); }

std::optional<DumpLine> DumpLines::next() {
  if (rest_.empty()) return std::nullopt;
  const size_t length =
      std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
  const std::string_view whole = rest_.substr(0, length);
  DumpLine line{without_markup(whole), whole, length < rest_.size(), source_, ++number_};
  if (line.text.size() > kMaxDumpLineBytes)
    line.refuse(fmt::format("the line is above the limit of {} bytes", kMaxDumpLineBytes));
  if (const size_t colon = line.text.find(':'); colon != std::string_view::npos) {
    line.key = trim(line.text.substr(0, colon));
    line.value = trim(line.text.substr(colon + 1));
  }
  rest_.remove_prefix(length);
  if (line.ended) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  return line;
}

}  // namespace tb
