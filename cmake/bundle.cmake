# Run by `cmake --install`. Copies every library that the program and its modules load, except
# glibc's, into the tree, with its licence.

# Sets `result` to the lines of a command's output; to none if the system lacks the command.
function(tierbench_lines_of result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" lines "${text}")
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

# Asks the loader, since file(GET_RUNTIME_DEPENDENCIES) ignores LD_LIBRARY_PATH, which is how a
# cluster's compiler module supplies its libstdc++.
function(tierbench_find_libraries result)
  set(glibc "/(ld-linux[^/]*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl))\\.so[.0-9]*$")
  file(GLOB modules "${module_dir}/*.so")
  tierbench_lines_of(lines ldd "${program}" ${modules})
  set(libraries)
  foreach(line IN LISTS lines)
    if(line MATCHES "([^\t ]+) => not found")
      message(FATAL_ERROR "Cannot bundle ${CMAKE_MATCH_1}: the loader does not find it")
    elseif(line MATCHES " => (/.*) \\(0x")
      list(APPEND libraries "${CMAKE_MATCH_1}")
    endif()
  endforeach()
  if(NOT libraries)
    message(FATAL_ERROR "Cannot bundle the libraries: ldd lists none for ${program}")
  endif()
  list(FILTER libraries EXCLUDE REGEX "${glibc}")
  list(REMOVE_DUPLICATES libraries)
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()

# Sets `result` to the dpkg or RPM packages that own these files.
function(tierbench_find_packages result)
  # dpkg may know a file of /usr/lib by its older place in /lib.
  list(TRANSFORM ARGN REPLACE "^/usr/lib" "/lib" OUTPUT_VARIABLE older_paths)
  tierbench_lines_of(debian dpkg-query --search ${ARGN} ${older_paths})
  list(TRANSFORM debian REPLACE ":.*" "")
  tierbench_lines_of(rpm rpm --query --queryformat "%{NAME}\\n" --file ${ARGN})
  set(packages ${debian} ${rpm})
  list(FILTER packages EXCLUDE REGEX " ")
  list(REMOVE_DUPLICATES packages)
  set(${result} "${packages}" PARENT_SCOPE)
endfunction()

function(tierbench_install_licences package)
  file(GLOB texts /usr/share/doc/${package}/copyright /usr/share/licenses/${package}/*)
  foreach(text IN LISTS texts)
    # Debian's notices refer to the full texts of the common licences.
    file(READ "${text}" notice)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" common "${notice}")
    list(REMOVE_DUPLICATES common)
    foreach(path "${text}" ${common})
      if(EXISTS "${path}")
        file(REAL_PATH "${path}" real)
        file(INSTALL "${real}" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/tierbench/licences/${package}")
      endif()
    endforeach()
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

# The loader takes one library of each name, and a user's kernel or ggml build may need a newer C++
# runtime than ours. So ours is bundled under other names, and theirs comes from the machine.
set(cxx_runtime "^(libstdc\\+\\+|libgcc_s)\\.so")
set(private_name "\\1.tierbench.so")
find_program(patchelf patchelf)
if(NOT patchelf)
  message(FATAL_ERROR "Installing needs patchelf. On Debian or Ubuntu, run\n  sudo apt-get install patchelf\n")
endif()

set(tree "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(REMOVE_RECURSE "${tree}/${runtime_dir}")
tierbench_find_libraries(libraries)
# These are compiled in, and so need their licences too.
set(originals /usr/include/CLI/CLI.hpp /usr/include/nlohmann/json.hpp /usr/include/simde/x86/avx2.h
              /usr/include/xxhash.h)
foreach(library IN LISTS libraries)
  get_filename_component(usual_name "${library}" NAME)
  string(REGEX REPLACE "${cxx_runtime}" "${private_name}" name "${usual_name}")
  get_filename_component(real "${library}" REALPATH)
  list(APPEND originals "${real}")
  # A plain file under the name that the loader asks for, so that any way of copying keeps it.
  file(INSTALL TYPE FILE RENAME ${name} FILES "${real}"
       DESTINATION "${CMAKE_INSTALL_PREFIX}/${runtime_dir}")
  # A search path of its own would lead out of the tree.
  file(RPATH_REMOVE FILE "${tree}/${runtime_dir}/${name}")
  if(NOT name STREQUAL usual_name)
    execute_process(COMMAND "${patchelf}" --set-soname ${name} "${tree}/${runtime_dir}/${name}"
                    COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND renamings --replace-needed ${usual_name} ${name})
  endif()
endforeach()

file(GLOB binaries "${tree}/bin/tierbench" "${tree}/lib/tierbench/*.so" "${tree}/${runtime_dir}/*")
execute_process(COMMAND "${patchelf}" ${renamings} ${binaries} COMMAND_ERROR_IS_FATAL ANY)

tierbench_find_packages(packages ${originals})
foreach(package IN LISTS packages)
  tierbench_install_licences(${package})
endforeach()
