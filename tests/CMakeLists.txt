add_subdirectory(machine_code)

if(CMAKE_CROSSCOMPILING OR NOT TIERBENCH_HARNESS)
  return()
endif()

find_package(GTest REQUIRED)

file(GLOB helper_sources CONFIGURE_DEPENDS helpers/*.cpp)
add_library(test_helpers STATIC ${helper_sources})
target_include_directories(test_helpers PUBLIC .)
target_link_libraries(test_helpers PUBLIC tierbench_harness GTest::gmock GTest::gtest_main)
target_compile_definitions(test_helpers PUBLIC TB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_helpers PRIVATE -O0)
# Not otherwise, so that the lint's build still shows a missing include.
if(CMAKE_UNITY_BUILD)
  target_precompile_headers(test_helpers PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h>
                            <gtest/gtest.h> <nlohmann/json.hpp>)
endif()

# One program for each folder of tests. `fuzz` has the fuzz targets as property tests.
foreach(folder formats support machine model arms levels measure variants proof records judge plan
               review explain fuzz)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_helpers)
  target_compile_options(test_${folder} PRIVATE -O0)
  if(CMAKE_UNITY_BUILD)
    target_precompile_headers(test_${folder} REUSE_FROM test_helpers)
  endif()
  add_test(NAME ${folder} COMMAND test_${folder})
endforeach()
# These time real work, which another test on the same cores would disturb.
set_tests_properties(judge levels machine PROPERTIES RUN_SERIAL ON)
option(TIERBENCH_FUZZER "Build the fuzz targets under libFuzzer" OFF)
if(TIERBENCH_FUZZER)
  add_subdirectory(fuzz/libfuzzer)
endif()

# The whole program with one more kind of arm.
add_executable(tierbench-toy toy_kind/toy_kind.cpp)
target_link_libraries(tierbench-toy PRIVATE tierbench_cli)
target_compile_options(tierbench-toy PRIVATE -O0)

# test_mutants.py has the program compile these. The target gives the lint their flags.
add_library(mutants OBJECT EXCLUDE_FROM_ALL mutants/mutants.cpp)
target_link_libraries(mutants PRIVATE tierbench_formats)
# The same for test_explain.py.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(planted OBJECT EXCLUDE_FROM_ALL explain/kernels/planted.cpp)
  target_link_libraries(planted PRIVATE tierbench_formats)
  target_compile_options(planted PRIVATE -mavx2 -mfma -mf16c)
endif()

option(TIERBENCH_SANITIZERS "Also test the kernels and the thread pool under sanitizers" OFF)
if(TIERBENCH_SANITIZERS)
  add_subdirectory(sanitizers)
endif()
