# Reads the table of tiers, and writes the two lists that the harness and the catalogue include.

cmake_path(SET kernels_dir NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../kernels)
set(TIERBENCH_TABLE_DIR ${PROJECT_BINARY_DIR}/tables)

# Sets TIERBENCH_TIERS to this architecture's tiers and, for each, tier_<name>_flags, _header,
# _groups and _features. Both architectures' tiers go into tier_rows.inc, for records/tiers.cpp.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels_dir}/tiers/tiers.json)
file(READ ${kernels_dir}/tiers/tiers.json table)
string(JSON tier_count LENGTH "${table}")
math(EXPR last_tier "${tier_count} - 1")
set(rows "")
foreach(index RANGE ${last_tier})
  foreach(field name architecture flags header groups features)
    string(JSON ${field} GET "${table}" ${index} ${field})
  endforeach()
  string(REGEX REPLACE "[][ \n]" "" features "${features}")
  set(is_partial true)
  if(groups MATCHES "\"(plain|simd)\"")
    set(is_partial false)
  endif()
  string(APPEND rows "{\"${name}\", \"${architecture}\", \"${flags}\", {${features}}, \"${header}\", "
                     "${is_partial}},\n")
  if(architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
    list(APPEND TIERBENCH_TIERS ${name})
    set(tier_${name}_header ${header})
    separate_arguments(tier_${name}_flags UNIX_COMMAND "${flags}")
    string(REGEX MATCHALL "[a-z0-9_]+" tier_${name}_groups "${groups}")
    string(REGEX MATCHALL "[a-z0-9_]+" tier_${name}_features "${features}")
  endif()
endforeach()
file(CONFIGURE OUTPUT ${TIERBENCH_TABLE_DIR}/tier_rows.inc CONTENT "${rows}")

file(GLOB includes CONFIGURE_DEPENDS RELATIVE ${kernels_dir} ${kernels_dir}/formats/*.h)
list(TRANSFORM includes REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${TIERBENCH_TABLE_DIR}/format_headers.inc CONTENT "${includes}")
