// A slowdown of known size, planted in an arm to see whether the harness finds it.
#pragma once

#include <cstdint>

namespace tb {

// Seconds on a clock that stands still while a divided call is suspended.
double working_seconds();

// Makes calls take longer by spinning after them. Reading the clock can cost more than a short
// call is to be slowed by. So one call in a stride is timed and pays for the whole stride, and the
// readings count as part of the payment.
class Slowdown {
 public:
  // At 0 percent it never reads the clock.
  explicit Slowdown(int percent, double (*clock)() = working_seconds);

  template <class Call>
  void run(const Call& call) {
    if (--calls_until_timed_ > 0) {
      call();
      return;
    }
    const double start = clock_();
    call();
    pay(start, clock_());
  }

 private:
  void pay(double start, double end);

  double share_;
  double (*clock_)();
  double reading_seconds_;
  double debt_ = 0;  // negative after spinning too long
  int64_t stride_ = 1;
  int64_t calls_until_timed_;
};

}  // namespace tb
