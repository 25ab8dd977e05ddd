#include "execute/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "support/text.h"

namespace tb {

double seconds_left(double total, double done, double elapsed) {
  // As if some work had already gone to plan, so that the first steps do not swing it.
  const double prior = total / 50;
  return total > done ? (total - done) * (elapsed + prior) / (done + prior) : 0;
}

Progress::Progress(double total) : total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() { erase(); }

void Progress::begin(std::string stage) {
  stage_ = std::move(stage);
  draw();
}

void Progress::advance(double work) {
  done_ += work;
  if (terminal_) draw();
}

void Progress::say(const std::string& message) {
  erase();
  fmt::print(stderr, "{}\n", message);
}

void Progress::draw() {
  constexpr int kWidth = 30;
  const double share = total_ > 0 ? std::min(done_ / total_, 1.0) : 1;
  erase();
  fmt::print(stderr, "[{:-<{}}] {:3.0f}%  {}, about {} left{}",
             std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, 100 * share, stage_,
             format_duration(seconds_left(total_, done_, stopwatch_.seconds())),
             terminal_ ? "" : "\n");
}

void Progress::erase() const {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

}  // namespace tb
