// Evidence that the arm which is running is wrong.
#pragma once

#include <stdexcept>

namespace tb {

// The message continues a sentence that starts with the arm's id: "writes outside its scratch".
class ArmFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tb
