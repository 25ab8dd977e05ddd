// Progress on standard error: a bar on a terminal, and a line for each stage elsewhere.
#pragma once

#include <string>

#include "support/stopwatch.h"

namespace tb {

class Progress {
 public:
  // Work is counted in estimated seconds.
  explicit Progress(double total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void begin(std::string stage);
  void advance(double work);
  void set_work_left(double work) { total_ = done_ + work; }

  // Keeps a message clear of the bar.
  void say(const std::string& message);

 private:
  void draw();
  void erase() const;

  double total_;
  double done_ = 0;
  bool terminal_;
  std::string stage_;
  Stopwatch stopwatch_;
};

// The estimate, corrected by how the work so far compared with its own estimate.
double seconds_left(double total, double done, double elapsed);

}  // namespace tb
