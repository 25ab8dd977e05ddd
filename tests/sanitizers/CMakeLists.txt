# ASan and UBSan on the kernels of two tiers, and TSan on the thread pool. Each has a mutant that
# must be found out.

# The sanitizers' shadow memory does not fit around addresses that have 32 random bits.
execute_process(COMMAND setarch -R true RESULT_VARIABLE status ERROR_QUIET)
if(status EQUAL 0)
  set(launcher setarch -R)
endif()

# With REPORT, the test passes only if the sanitizer says that.
function(tierbench_add_sanitizer_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" REPORT COMMAND)
  add_test(NAME sanitize_${name} COMMAND ${launcher} ${arg_COMMAND})
  # Kernels allocate nothing, so the heap need not be watched. The search for leaks needs ptrace too.
  set_tests_properties(sanitize_${name} PROPERTIES ENVIRONMENT
                       ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=0)
  if(arg_REPORT)
    set_tests_properties(sanitize_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${arg_REPORT})
  endif()
endfunction()

# With these three, GCC cannot compare a function's address with null in a constant expression.
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all
             -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)

# The sources, compiled as the module of that tier is but for the sanitizers.
function(tierbench_add_sanitized_module name tier)
  add_library(sanitized_${name} MODULE ${ARGN} $<TARGET_OBJECTS:entry_${tier}>)
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
    get_target_property(value module_${tier} ${property})
    set_target_properties(sanitized_${name} PROPERTIES ${property} "${value}")
  endforeach()
  # Watching scopes would put every inlined vector on the stack, and make the build far slower.
  target_compile_options(sanitized_${name} PRIVATE ${sanitize} -O1 -g1
                         -fno-sanitize-address-use-after-scope)
  target_link_options(sanitized_${name} PRIVATE ${sanitize})
  set_target_properties(sanitized_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON
                        UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Only the runtimes are added: instrumenting the oracle would cost more than the kernels do.
add_executable(sanitized_runner $<TARGET_OBJECTS:module_runner>)
target_link_libraries(sanitized_runner PRIVATE tierbench_formats ${CMAKE_DL_LIBS})
target_link_options(sanitized_runner PRIVATE ${sanitize})
set(runner $<TARGET_FILE:sanitized_runner>)

file(STRINGS /proc/cpuinfo has_avx2 REGEX " avx2" LIMIT_COUNT 1)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(simd_tier neon)
elseif(has_avx2)
  set(simd_tier avx2)
else()
  set(simd_tier ssse3)
endif()

foreach(tier scalar ${simd_tier})
  get_target_property(sources module_${tier} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/kernels/(ops|roofs)/[^/]*$")
  tierbench_add_sanitized_module(${tier} ${tier} ${sources})
  tierbench_add_sanitizer_test(${tier} COMMAND ${runner} $<TARGET_FILE:sanitized_${tier}> all)
endforeach()
# GCC rejects an operation between a vector and a scalar whose shift it has instrumented.
target_compile_options(sanitized_${simd_tier} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-sanitize=shift>)
# These check every capture of every unrolled lambda, and the module would take many minutes.
target_compile_options(sanitized_${simd_tier} PRIVATE
                       -fno-sanitize=alignment,object-size,pointer-overflow)

tierbench_add_sanitized_module(mutants scalar mutants.cpp)
set(mutant ${runner} $<TARGET_FILE:sanitized_mutants> sample)
tierbench_add_sanitizer_test(mutant_overrun COMMAND ${mutant} q8_0/overrun
                             REPORT "AddressSanitizer: stack-buffer-overflow")
tierbench_add_sanitizer_test(mutant_overflow COMMAND ${mutant} q8_0/overflow
                             REPORT "runtime error: signed integer overflow")

find_package(Threads REQUIRED)
set(machine ${PROJECT_SOURCE_DIR}/harness/machine)
add_executable(sanitized_pool race_test.cpp ../machine/thread_pool_test.cpp ${machine}/affinity.cpp
                              ${machine}/system_files.cpp ${machine}/thread_pool.cpp
                              ${machine}/../support/text.cpp)
# The rest of the harness is left out: it has the pool too, without the sanitizer.
target_link_libraries(sanitized_pool PRIVATE harness_needs GTest::gmock GTest::gtest_main)
target_include_directories(sanitized_pool PRIVATE ..)
target_compile_options(sanitized_pool PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(sanitized_pool PRIVATE -fsanitize=thread)
set(pool $<TARGET_FILE:sanitized_pool>)
tierbench_add_sanitizer_test(pool COMMAND ${pool} --gtest_filter=ThreadPool.*)
tierbench_add_sanitizer_test(mutant_race COMMAND ${pool} --gtest_filter=Race.*
                             REPORT "ThreadSanitizer: data race")
