# Compiles the LAYERS at that -O level in a release build. In a unity build, as the scripts make it,
# they also share a precompiled header, of which GCC needs one for each level.
function(tierbench_optimize level)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LAYERS)
  list(TRANSFORM arg_LAYERS PREPEND tierbench_)
  if(CMAKE_UNITY_BUILD)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(headers${level} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(headers${level} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
    target_compile_options(headers${level} PRIVATE $<$<CONFIG:Release>:${level}>)
    target_precompile_headers(headers${level} PRIVATE <algorithm> <chrono> <cmath> <filesystem>
                              <functional> <map> <optional> <set> <span> <variant> <fmt/format.h>
                              <fmt/ranges.h> <nlohmann/json.hpp>)
  endif()
  foreach(target IN LISTS arg_LAYERS)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
    if(CMAKE_UNITY_BUILD)
      target_precompile_headers(${target} REUSE_FROM headers${level})
    endif()
  endforeach()
endfunction()
