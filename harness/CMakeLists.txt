find_package(Threads REQUIRED)

add_library(harness_needs INTERFACE)
target_include_directories(harness_needs INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(harness_needs INTERFACE TB_VERSION="${PROJECT_VERSION}")
target_link_libraries(harness_needs INTERFACE tierbench_formats benchmark::benchmark fmt::fmt
                      nlohmann_json::nlohmann_json PkgConfig::hwloc Threads::Threads
                      tomlplusplus::tomlplusplus ZLIB::ZLIB ${CMAKE_DL_LIBS} ${PFM_LIBRARY}
                      ${ZYDIS_LIBRARY})

# A whole target in one file takes the compiler over 2 GB.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
if(megabytes LESS 7000)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

# Adds the object library `target`, which a release build compiles at that -O level.
function(tierbench_add_objects target level)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE harness_needs)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
endfunction()

# Timed code and the proof need full speed, and reading a large file or run some. A lower level
# compiles sooner. So do few targets: a unity build instantiates a template once in each.
tierbench_add_objects(harness_timed -O2 machine model proof ggml arms arms/* levels measure)
tierbench_add_objects(harness_reading -O1 support records variants proof/vectors judge explain review)
tierbench_add_objects(harness_planning -Og judge/findings render scenario plan execute slurm)
tierbench_add_objects(tierbench_cli -Og cli)
# GCC vectorizes the output checks' loops only from this level on.
tierbench_add_objects(harness_checks -O3 proof/checks)

add_library(tierbench_harness STATIC)
target_link_libraries(tierbench_harness PUBLIC harness_needs
                      PRIVATE harness_timed harness_reading harness_planning harness_checks)
target_link_libraries(tierbench_cli PUBLIC tierbench_harness CLI11::CLI11)
add_executable(tierbench)
target_link_libraries(tierbench PRIVATE tierbench_cli)
