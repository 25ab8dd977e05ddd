// The lines of a CPU dump, as pasted into a mail or an issue.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tb {

// The longest, that of the flags, has about 3 kB.
inline constexpr size_t kMaxDumpLineBytes = size_t{1} << 16;

struct DumpLine {
  std::string_view text;   // trimmed, and without the marks of a quotation or of inline code
  std::string_view whole;  // as it stands, up to its line break
  bool ended = false;      // by a line break
  const std::string* source = nullptr;
  size_t number = 0;

  // "source:number: cause"
  [[nodiscard]] std::string remark(std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  // The two sides of "key : value", trimmed. Both are empty if there is no colon.
  [[nodiscard]] std::string_view key() const;
  [[nodiscard]] std::string_view value() const;
};

// A place in the text. A copy reads ahead without moving the original.
class DumpLines {
 public:
  // Both outlive this and its lines.
  DumpLines(std::string_view text, const std::string& source) : rest_(text), source_(&source) {}

  std::optional<DumpLine> next();

 private:
  std::string_view rest_;
  const std::string* source_;
  size_t number_ = 0;
};

}  // namespace tb
