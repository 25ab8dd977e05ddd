// The two ways a command fails. Any other exception counts as a failed run.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tb {

// The user's input is at fault (exit status 2). The message names the file, place and cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Puts `place` before any complaint of `body`, unless it is empty.
template <class Body>
auto at_place(const std::string& place, Body body) {
  try {
    return body();
  } catch (const InputError& error) {
    if (place.empty()) throw;
    throw InputError(place + ": " + error.what());
  }
}

// A system call failed (exit status 1).
[[noreturn]] inline void throw_system_error(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

inline bool is_out_of_space(const std::exception& error) {
  const auto* failure = dynamic_cast<const std::system_error*>(&error);
  const int cause = failure != nullptr ? failure->code().value() : 0;
  return cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

}  // namespace tb
