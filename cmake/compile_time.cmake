# What keeps the harness and its tests quick to compile.

# tierbench_optimize(NAME LEVEL TARGETS target... [HEADERS header...] [LIBRARIES library...])
#
# Compiles the targets at that -O level in a release build. In a unity build, which is how the
# scripts build, they also share one precompiled header; GCC needs one for each level.
function(tierbench_optimize name level)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "TARGETS;HEADERS;LIBRARIES")
  if(CMAKE_UNITY_BUILD)
    set(empty ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    file(CONFIGURE OUTPUT ${empty} CONTENT "")
    add_library(headers_${name} OBJECT ${empty})
    target_link_libraries(headers_${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${arg_LIBRARIES})
    target_compile_options(headers_${name} PRIVATE $<$<CONFIG:Release>:${level}>)
    target_precompile_headers(headers_${name} PRIVATE <algorithm> <chrono> <cmath> <filesystem>
                              <functional> <map> <optional> <set> <span> <variant> <fmt/format.h>
                              <fmt/ranges.h> <nlohmann/json.hpp> ${arg_HEADERS})
  endif()
  foreach(target IN LISTS arg_TARGETS)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
    if(CMAKE_UNITY_BUILD)
      target_precompile_headers(${target} REUSE_FROM headers_${name})
    endif()
  endforeach()
endfunction()
