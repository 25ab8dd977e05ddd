include(${PROJECT_SOURCE_DIR}/cmake/modules.cmake)

file(GLOB format_sources CONFIGURE_DEPENDS formats/*.cpp)
add_library(tierbench_formats STATIC ${format_sources})
target_include_directories(tierbench_formats PUBLIC . include)

file(GLOB module_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER module_sources EXCLUDE REGEX "/kernels/(formats|common|controls)/[^/]*$")

tierbench_write_kernel_names(${module_sources})

# Kernels that are wrong on purpose, in a module that dispatch never opens.
file(GLOB control_sources CONFIGURE_DEPENDS controls/*.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  tierbench_add_module(controls ssse3 SOURCES ${control_sources})
else()
  tierbench_add_module(controls neon SOURCES ${control_sources})
endif()

add_custom_target(modules ALL)
foreach(tier IN LISTS TIERBENCH_TIERS)
  tierbench_check_tier(${tier} buildable)
  if(buildable)
    tierbench_add_module(${tier} ${tier} SOURCES ${module_sources})
    add_dependencies(modules module_${tier})
    add_dependencies(module_${tier} module_controls)
  endif()
endforeach()
