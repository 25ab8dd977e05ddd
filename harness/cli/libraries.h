// Which of the machine's libraries may stand beside, or in for, those of an installed tree.
#pragma once

namespace tb::cli {

// Keeps hwloc from loading the machine's plugins, which belong to another build of it and describe
// only devices.
void refuse_hwloc_plugins();

// A process has one libstdc++, and a user's kernel or ggml may need a newer one than is bundled.
// If LD_LIBRARY_PATH or the system has a newer one, this starts the program again on that.
void use_newest_cxx_runtime(char** argv);

}  // namespace tb::cli
