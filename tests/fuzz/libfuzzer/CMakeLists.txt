# A project of its own, because it needs Clang and instruments only what the targets reach.
cmake_minimum_required(VERSION 3.22)
project(tierbench_fuzzer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include(${root}cmake/tables.cmake)
add_executable(fuzzer entry.cpp)
set_target_properties(fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# Adds the sources of one folder that match the patterns, as one unit.
function(fuzzer_add folder)
  list(TRANSFORM ARGN REPLACE "(.+)" "${root}${folder}/\\1.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(fuzzer PRIVATE ${sources})
  string(MAKE_C_IDENTIFIER ${folder} unit)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endfunction()

fuzzer_add(kernels/formats *)
fuzzer_add(harness/support *)
fuzzer_add(harness/machine arm_cpu cpu dump x86_cpu)
fuzzer_add(harness/variants instruction)
fuzzer_add(harness/model architecture config foreign_model gguf* mapped_file model model_file
           profile rotation)
fuzzer_add(harness/arms arm_text)
fuzzer_add(harness/levels roofs workload)
fuzzer_add(harness/measure statistics)
fuzzer_add(harness/results *)
fuzzer_add(harness/imports *)
fuzzer_add(tests/helpers fixtures)
fuzzer_add(tests/fuzz mutate run_seeds *target)

# libstdc++'s assertions see an index that is wrong but still within its allocation.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS TB_VERSION="fuzzer"
                           TB_SOURCE_DIR="${root}")
target_include_directories(fuzzer PRIVATE ${root}harness ${root}kernels ${root}kernels/include
                           ${root}tests ${TIERBENCH_TABLE_DIR})
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -ffunction-sections
                       -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/libraries.txt
                       -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/libraries.txt)
# These sources also hold functions that call the rest of the harness. No target reaches them.
target_link_options(fuzzer PRIVATE ${sanitizers} -Wl,--gc-sections -Wl,-z,start-stop-gc)
target_link_libraries(fuzzer PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
