#include "imports/input_text.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <optional>

#include "imports/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace tb {
namespace {

// Nothing if the bytes are not valid in that encoding.
std::optional<std::string> converted(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw_system_error(fmt::format("cannot decode {}", encoding));
  }
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

// These files are mostly ASCII, so in UTF-16 every other byte is zero, with or without a mark.
std::optional<std::string> as_utf8(std::string_view bytes) {
  size_t zeros[2] = {};
  for (size_t i = 0; i < bytes.size(); ++i) zeros[i % 2] += bytes[i] == '\0' ? 1 : 0;
  if (std::max(zeros[0], zeros[1]) > bytes.size() / 4) {
    return converted(std::string(bytes), zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE");
  }
  std::optional<std::string> text = converted(std::string(bytes), "UTF-8");
  return text ? text : converted(std::string(bytes), "WINDOWS-1252");
}

// A terminal's colours: ESC [ 1;32 m.
std::string without_colours(std::string_view text) {
  std::string result;
  for (size_t at = text.find("\x1b["); at != std::string_view::npos; at = text.find("\x1b[")) {
    result.append(text.substr(0, at));
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", at + 2), text.size() - 1) +
                       1);
  }
  return result.append(text);
}

std::string one_short_line(std::string_view text, size_t longest) {
  size_t end = std::min(longest, text.size());
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  std::string line(text.substr(0, end));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return end < text.size() ? line + "..." : line;
}

// The forms that `without_folders` leaves: "C:\a\b", "C:/a/b", "\\host\b", "name//a/b", "~a/b".
std::string without_other_folders(std::string text) {
  for (const std::string_view opener : {":\\", ":/", "\\\\", "//", "~", "../"}) {
    const size_t at = text.find(opener);
    const size_t last = text.find_last_of("/\\");
    if (at == std::string::npos || last == std::string::npos || last < at) continue;
    if (opener == "~" && text.find(' ', at) < text.find('/', at)) continue;
    size_t begin = opener == "//" ? at + 1 : at;
    if (opener[0] == ':') begin = text.find_last_of(" =\"'(/", at) + 1;
    text.erase(begin, last + 1 - begin);
  }
  return text;
}

}  // namespace

std::string decoded_text(std::string_view bytes) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("it is a workbook or a zip file; save the sheet as CSV");
  }
  if (bytes.starts_with("\x1f\x8b")) throw InputError("it is compressed; unpack it first");
  std::optional<std::string> text = as_utf8(bytes);
  if (!text || has_text(*text, {"\0", 1})) {
    throw InputError("it is not text in UTF-8, UTF-16 or Windows-1252");
  }
  constexpr std::pair<std::string_view, std::string_view> kPlainer[] = {
      {"\ufeff", ""},  {"\u200b", ""},   {"\x1a", ""},   {"\u00a0", " "}, {"\u202f", " "},
      {"\u2009", " "}, {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}};
  for (const auto& [from, to] : kPlainer) *text = replaced(*text, from, to);
  return without_colours(*text);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

void refuse_line(size_t line, std::string_view cause) {
  throw InputError(fmt::format("line {}: {}", line, cause));
}

void limit_line(size_t line, size_t bytes) {
  if (bytes <= import_limits::kLineBytes) return;
  refuse_line(line, fmt::format("it is above the limit of {} bytes", import_limits::kLineBytes));
}

std::string cited(std::string_view text) { return "'" + one_short_line(text, 80) + "'"; }

std::string storable(std::string_view text) {
  constexpr size_t kLongest = 400;
  std::string line = without_other_folders(without_folders(std::string(trim(text))));
  // llama.cpp names a remote device after its host: "RPC[host:port]".
  if (const size_t remote = line.find("RPC["); remote != std::string::npos) {
    line.erase(remote + 3, line.rfind(']') - remote - 2);
  }
  return one_short_line(line, kLongest);
}

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

}  // namespace tb
