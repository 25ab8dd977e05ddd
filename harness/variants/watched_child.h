// A child process that runs a kernel's code, and whose end is put down to the right party.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "machine/process.h"
#include "records/proof.h"
#include "support/descriptor.h"

namespace tb {

// Of a child that ended before it had answered.
inline Failure failure_of(const Exit& exit) {
  return exit.kind == Exit::Kind::kTimedOut ? Failure::kHang : Failure::kCrash;
}

class WatchedChild {
 public:
  using Send = std::function<void(const std::string& line)>;

  // `task` is for messages, as in "cannot <task>". The body must catch what a kernel throws.
  WatchedChild(std::string task, const std::function<void(const Send&)>& body);

  // The next line. Nothing once the child has ended, or has hung: spent `seconds` on a CPU or
  // asleep without sending one. Time that it waits for a CPU or is suspended does not count.
  // Throws if the body did, since that failure is ours.
  std::optional<std::string> read_line(double seconds);

  // After the last line. Throws if something else killed the child, as a lack of memory does.
  Exit wait();

 private:
  bool await_output(double seconds);

  std::string task_;
  std::optional<Descriptor> lines_;
  std::optional<Child> child_;
  std::string pending_;
  bool hung_ = false;
};

}  // namespace tb
