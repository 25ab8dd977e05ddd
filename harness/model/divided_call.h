// A call that runs in parts, so that other arms can take their turns in between.
#pragma once

#include <functional>
#include <memory>

namespace tb {

// The call runs on the caller's thread but on a stack of its own. It therefore needs no knowledge
// of the parts: it only reports its progress with `count_work`, and is suspended in there.
class DividedCall {
 public:
  DividedCall();
  // Finishes a call that has parts left.
  ~DividedCall();
  DividedCall(const DividedCall&) = delete;
  DividedCall& operator=(const DividedCall&) = delete;

  // Runs nothing yet. Each part gets an equal share of the call's `macs`.
  void begin(std::function<void()> call, double macs, int parts);

  // The last part runs to the call's end, and any after that end do nothing. Throws what the call
  // throws.
  void run_part();

  // All of a call, in the same pieces as if it were timed in `parts`.
  void run_untimed(std::function<void()> call, double macs, int parts) {
    begin(std::move(call), macs, parts);
    for (int part = 0; part < parts; ++part) run_part();
  }

  struct State;

 private:
  std::unique_ptr<State> state_;
};

// The rest is for the code inside a call, divided or not.

// How many parts this many multiply-accumulates would fill; at least one.
int parts_filled_by(double macs);

// Work that has just been done. If it completes a part, this returns when the next one starts.
// No other thread may be at work for the call.
void count_work(double macs);

// For how long the running call has been suspended so far.
double suspended_seconds();

}  // namespace tb
