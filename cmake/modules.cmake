# Builds one shared library per tier from the table in kernels/tiers/tiers.json.

set(kernels_dir ${PROJECT_SOURCE_DIR}/kernels)
set(tier_table ${kernels_dir}/tiers/tiers.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tier_table})

# Sets TIERBENCH_TIERS and, per tier, tier_<name>_flags, _header and _groups.
file(READ ${tier_table} table)
string(JSON tier_count LENGTH "${table}")
math(EXPR last_tier "${tier_count} - 1")
foreach(index RANGE ${last_tier})
  string(JSON architecture GET "${table}" ${index} architecture)
  if(architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
    string(JSON name GET "${table}" ${index} name)
    string(JSON flags GET "${table}" ${index} flags)
    string(JSON groups GET "${table}" ${index} groups)
    string(JSON tier_${name}_header GET "${table}" ${index} header)
    separate_arguments(tier_${name}_flags UNIX_COMMAND "${flags}")
    string(REGEX MATCHALL "[a-z0-9]+" tier_${name}_groups "${groups}")
    list(APPEND TIERBENCH_TIERS ${name})
  endif()
endforeach()

# Aligned loops keep two builds of one source from differing by where the code happens to lie.
set(TIERBENCH_MODULE_FLAGS -O3 -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti
                           -falign-functions=64 -falign-loops=64)

# A source names its tiers, or groups of them, in a comment line "// Tiers: avx arm".
function(tierbench_sources_for tier result)
  set(chosen)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} line REGEX "^// Tiers: " LIMIT_COUNT 1)
    if(NOT line)
      message(FATAL_ERROR "${source} has no line \"// Tiers: ...\"")
    endif()
    foreach(word ${tier} ${tier_${tier}_groups})
      if("${line} " MATCHES " ${word} ")
        list(APPEND chosen ${source})
        break()
      endif()
    endforeach()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Adds the target module_<name>, which builds <name>.so from those sources that ask for the tier.
function(tierbench_add_module name tier)
  tierbench_sources_for(${tier} sources ${ARGN})
  set(target module_${name})
  add_library(${target} MODULE ${sources} ${kernels_dir}/common/module.cpp)
  target_include_directories(${target} PRIVATE ${kernels_dir} ${kernels_dir}/include)
  target_compile_definitions(${target} PRIVATE TB_TIER_NAME="${tier}"
                                               TB_TIER_HEADER="tiers/${tier_${tier}_header}")
  target_compile_options(${target} PRIVATE ${TIERBENCH_MODULE_FLAGS} ${tier_${tier}_flags}
                                           -Wno-psabi -fmacro-prefix-map=${kernels_dir}/=)
  target_link_options(${target} PRIVATE -Wl,--version-script=${kernels_dir}/common/module.map
                                        -Wl,--no-undefined)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${TIERBENCH_MODULE_DIR})
endfunction()
