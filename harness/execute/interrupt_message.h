#pragma once

#include <string>

namespace tb {

// From now on Ctrl-C and SIGTERM print `message` to standard error before they end the process.
void set_interrupt_message(std::string message);

}  // namespace tb
