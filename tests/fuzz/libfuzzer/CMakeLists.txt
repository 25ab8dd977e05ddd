# The fuzz targets under libFuzzer. scripts/fuzz builds this with Clang, and all below it instrumented.
file(GLOB targets CONFIGURE_DEPENDS ../*target.cpp)
add_executable(fuzzer entry.cpp ../mutate.cpp ../run_seeds.cpp ${targets})
target_link_libraries(fuzzer PRIVATE test_helpers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
