include(${PROJECT_SOURCE_DIR}/cmake/modules.cmake)

file(GLOB format_sources CONFIGURE_DEPENDS formats/*.cpp)
add_library(tierbench_formats STATIC ${format_sources})
target_include_directories(tierbench_formats PUBLIC . include)

file(GLOB module_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER module_sources EXCLUDE REGEX "/kernels/(formats|common|controls)/[^/]*$")

tierbench_write_kernel_names(${module_sources})

add_custom_target(modules ALL)
foreach(tier IN LISTS TIERBENCH_TIERS)
  tierbench_check_tier(${tier} buildable)
  if(buildable)
    tierbench_add_module(${tier} ${tier} SOURCES ${module_sources})
    add_dependencies(modules module_${tier})
  endif()
endforeach()
