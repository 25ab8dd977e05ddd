// What `review` found out about two builds before it timed anything.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tb {

struct ReviewedBuild {
  std::string name;    // its arms' path
  std::string commit;  // empty if it is unknown
  std::string build;   // as in ArmInfo
  std::string compiler;
  std::string features;  // that it was built with
};

// An op that executes different code for a format in the two builds.
struct ChangedOp {
  std::string op;
  std::string format;
  std::vector<std::string> functions;  // in which they execute different instructions
  bool same_results = true;            // bit for bit, in the probes
  std::string not_timed;               // why no claim is about it; empty if one is
  bool unjudged = false;               // it could not be timed, and nothing stands in for it
};

// Changed code that no probe executes.
struct UnreachedCode {
  std::string reason;
  std::vector<std::string> functions;  // or files
};

struct Review {
  ReviewedBuild baseline;
  ReviewedBuild patched;
  std::string model;   // the file whose ops were probed; empty: all types, and the usual ops
  int64_t probes = 0;  // small calls that were made in both builds and compared
  std::vector<ChangedOp> changed;
  std::vector<UnreachedCode> unreached;
  std::vector<std::string> uncompared;  // sentences on probes that could not be compared
};

}  // namespace tb
