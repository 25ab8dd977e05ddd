include(${PROJECT_SOURCE_DIR}/cmake/modules.cmake)

file(GLOB format_sources CONFIGURE_DEPENDS formats/*.cpp)
add_library(tierbench_formats STATIC ${format_sources})
target_include_directories(tierbench_formats PUBLIC . include ${TIERBENCH_TABLE_DIR})
# Output checks decode every weight, which takes three times as long at -O2.
target_compile_options(tierbench_formats PRIVATE -O3)

file(GLOB module_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER module_sources EXCLUDE REGEX "/kernels/(formats|common|mutants)/[^/]*$")

tierbench_write_kernel_names(${module_sources})

# The program compiles kernels too: users' files, and our own with another compiler.
file(CREATE_LINK ${kernels_dir} ${TIERBENCH_DATA_DIR}/kernels SYMBOLIC)
tierbench_write_toolchain()

# The tier that nearly every CPU can run, and the one whose code emulates those above it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(mutant_tier ssse3)
  set(emulating_tier avx2)
else()
  set(mutant_tier neon)
  set(emulating_tier neon)
endif()

# Kernels that are wrong on purpose, in a module that dispatch never opens.
file(GLOB mutant_sources CONFIGURE_DEPENDS mutants/*.cpp)
tierbench_add_module(mutants ${mutant_tier} SOURCES ${mutant_sources})

add_custom_target(modules ALL)
set(emulate FALSE)
foreach(tier IN LISTS TIERBENCH_TIERS)
  tierbench_check_tier(${tier} buildable)
  if(buildable)
    tierbench_add_module(${tier} ${tier} SOURCES ${module_sources})
    tierbench_precompile_headers(${tier} ${tier})
    tierbench_add_partial_modules(${tier} ${module_sources})
    add_dependencies(modules module_${tier})
    add_dependencies(module_${tier} module_mutants)
  endif()
  tierbench_lacking_features(${tier} lacking)
  if(buildable AND emulate AND (lacking OR NOT emulate STREQUAL "LACKING"))
    tierbench_add_emulated_module(${tier} ${emulating_tier} ${module_sources})
    add_dependencies(modules module_${tier}.emulated)
  endif()
  if(tier STREQUAL emulating_tier)
    set(emulate ${TIERBENCH_EMULATION})
  endif()
endforeach()
tierbench_add_first_modules()
