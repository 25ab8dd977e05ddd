# The installed tree. It can be moved, and needs nothing of a machine but glibc.

set(runtime_dir lib/tierbench/runtime)
get_directory_property(tiers DIRECTORY kernels DEFINITION TIERBENCH_TIERS)

# RPATH, unlike RUNPATH, also serves the libraries' own dependencies and the modules. The build tree
# has the same one, because CMake would otherwise pad it with entries that mean the working folder.
set_target_properties(tierbench PROPERTIES INSTALL_RPATH "$ORIGIN/../${runtime_dir}"
                      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(tierbench PRIVATE LINKER:--disable-new-dtags)

# An installed tree has every tier, also after scripts/campaign, which builds only some.
install(CODE "
  foreach(tier IN ITEMS ${tiers})
    string(CONCAT module [[${TIERBENCH_MODULE_DIR}/]] \${tier})
    if(NOT EXISTS \"\${module}.manifest\" AND NOT EXISTS \"\${module}.unbuilt\")
      execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]]
                      --target modules COMMAND_ERROR_IS_FATAL ANY)
    endif()
  endforeach()")

install(TARGETS tierbench DESTINATION bin)
install(DIRECTORY ${TIERBENCH_MODULE_DIR} DESTINATION lib PATTERN *-only.* EXCLUDE)
install(DIRECTORY kernels/include/ DESTINATION include)

install(DIRECTORY scenarios reports kernels DESTINATION share/tierbench
        REGEX "/(__pycache__|\\.[a-z]+_cache|CMakeLists\\.txt)$" EXCLUDE)
install(DIRECTORY results DESTINATION share/tierbench PATTERN report EXCLUDE)
# The program compiles these against a user's llama.cpp.
install(DIRECTORY harness/ggml/shim harness/ggml/plugin DESTINATION share/tierbench/harness/ggml)
install(FILES harness/model/schedule.h harness/model/schedule.cpp
              harness/model/attention_tasks.h harness/model/attention_tasks.cpp
        DESTINATION share/tierbench/harness/model)
install(FILES harness/machine/float_control.h harness/machine/memory_policy.h
        DESTINATION share/tierbench/harness/machine)
install(FILES harness/support/sizes.h DESTINATION share/tierbench/harness/support)
install(FILES pyproject.toml LICENSE DESTINATION share/tierbench)

install(CODE "
  set(program [[$<TARGET_FILE:tierbench>]])
  set(module_dir [[${TIERBENCH_MODULE_DIR}]])
  set(runtime_dir [[${runtime_dir}]])")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)

# The package for users' own modules, with this build's table of tiers written into it.
function(tierbench_install_package)
  get_directory_property(module_flags DIRECTORY kernels DEFINITION TIERBENCH_MODULE_FLAGS)
  set(tier_table "")
  foreach(tier IN LISTS tiers)
    foreach(field flags header)
      get_directory_property(value DIRECTORY kernels DEFINITION tier_${tier}_${field})
      string(APPEND tier_table "\n  set(${field}_${tier} \"${value}\")")
    endforeach()
  endforeach()

  include(CMakePackageConfigHelpers)
  set(package ${PROJECT_BINARY_DIR}/package)
  configure_file(cmake/tierbench-config.cmake.in ${package}/tierbench-config.cmake @ONLY)
  write_basic_package_version_file(${package}/tierbench-config-version.cmake
                                   COMPATIBILITY SameMajorVersion)
  install(DIRECTORY ${package}/ DESTINATION lib/cmake/tierbench)
endfunction()
tierbench_install_package()
