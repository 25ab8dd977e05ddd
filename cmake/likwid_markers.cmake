# likwid is under the GPL, and so is a program that links it. Running its programs needs none of this.
option(TIERBENCH_LIKWID_MARKERS "Link likwid, so that --likwid counts the timed regions alone" OFF)

if(TIERBENCH_LIKWID_MARKERS)
  find_path(LIKWID_INCLUDE_DIR likwid.h REQUIRED)
  find_library(LIKWID_LIBRARY likwid REQUIRED)
  target_compile_definitions(harness_timed PRIVATE TB_LIKWID_MARKERS)
  target_include_directories(harness_timed SYSTEM PRIVATE ${LIKWID_INCLUDE_DIR})
  target_link_libraries(tierbench_harness PRIVATE ${LIKWID_LIBRARY})
endif()
