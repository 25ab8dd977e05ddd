add_subdirectory(machine_code)

# A build for the other architecture has no libraries to test the harness with.
if(NOT TIERBENCH_HARNESS)
  return()
endif()

find_package(GTest REQUIRED)

file(GLOB helper_sources CONFIGURE_DEPENDS helpers/*.cpp)
add_library(test_helpers STATIC ${helper_sources})
target_include_directories(test_helpers PUBLIC .)
target_link_libraries(test_helpers PUBLIC tierbench_support GTest::gmock GTest::gtest_main)
target_compile_definitions(test_helpers PRIVATE TB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program per folder of the harness, linked against that layer and those below it.
foreach(layer formats support machine variants model checks arms levels measure results imports
              findings campaign)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(test_${layer} ${sources})
    target_link_libraries(test_${layer} PRIVATE tierbench_${layer} test_helpers)
    target_compile_options(test_${layer} PRIVATE -O0)
    add_test(NAME ${layer} COMMAND test_${layer})
  endif()
endforeach()

# test_mutants.py has the program compile these. The target gives the lint their flags.
add_library(mutants OBJECT EXCLUDE_FROM_ALL mutants/mutants.cpp)
target_link_libraries(mutants PRIVATE tierbench_formats)

# The fuzz targets as property tests. scripts/fuzz puts the same targets under libFuzzer.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(test_fuzz ${fuzz_sources})
target_link_libraries(test_fuzz PRIVATE tierbench_imports test_helpers)
target_compile_options(test_fuzz PRIVATE -O0)
add_test(NAME fuzz COMMAND test_fuzz)

option(TIERBENCH_SANITIZERS "Also test the kernels and the thread pool under sanitizers" OFF)
if(TIERBENCH_SANITIZERS)
  add_subdirectory(sanitizers)
endif()
