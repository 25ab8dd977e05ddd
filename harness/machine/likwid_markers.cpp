#include "machine/likwid_markers.h"

#ifdef TB_LIKWID_MARKERS
#include <likwid.h>
#endif

namespace tb {

const LikwidMarkers* likwid_markers() {
#ifdef TB_LIKWID_MARKERS
  const auto mark = [](ThreadPool& pool, bool starting) {
    pool.run([=](int /*thread*/) {
      (starting ? likwid_markerStartRegion : likwid_markerStopRegion)("calls");
    });
    pool.park();  // the arm may have threads of its own
  };
  static const LikwidMarkers markers = {likwid_markerInit, mark, likwid_markerClose};
  return &markers;
#else
  return nullptr;
#endif
}

}  // namespace tb
