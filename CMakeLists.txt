cmake_minimum_required(VERSION 3.22)

include(cmake/needs.cmake)
tierbench_require_compiler()

# The program and the Python package have one version.
file(STRINGS pyproject.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" tierbench_version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
project(tierbench VERSION ${tierbench_version} LANGUAGES CXX)

option(TIERBENCH_WERROR "Treat warnings as errors" OFF)
option(TIERBENCH_TESTS "Build the tests" OFF)
set(TIERBENCH_EMULATION OFF CACHE STRING
    "Build the modules that verify --emulate runs: ON, OFF, or LACKING for tiers that this CPU lacks")
option(TIERBENCH_HARNESS "Build the program, and not only the modules" ON)
option(CMAKE_UNITY_BUILD "Compile many sources as one file, which is several times as quick" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Modules and the output checks set their own level; the rest gains nothing from more.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The program finds its modules and data relative to itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(TIERBENCH_MODULE_DIR ${PROJECT_BINARY_DIR}/lib/tierbench)
set(TIERBENCH_DATA_DIR ${PROJECT_BINARY_DIR}/share/tierbench)
file(MAKE_DIRECTORY ${TIERBENCH_MODULE_DIR} ${TIERBENCH_DATA_DIR})
foreach(name scenarios reports results harness LICENSE)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${TIERBENCH_DATA_DIR}/${name} SYMBOLIC)
endforeach()

# Contraction into fused multiply-adds would change the reference's bits.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${TIERBENCH_WERROR}>:-Werror>)
# Since version 13, GCC warns of every reference that a function with a temporary argument returns.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference)
endif()
if(CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes the sources that a unity file includes for headers.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

# Ninja starts jobs in this order, so the kernels' short ones fill the end of the build.
if(TIERBENCH_HARNESS)
  tierbench_find_needs()
  add_subdirectory(harness)
endif()
add_subdirectory(kernels)
if(TIERBENCH_HARNESS)
  include(cmake/likwid_markers.cmake)
  include(cmake/install.cmake)
endif()
if(TIERBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
