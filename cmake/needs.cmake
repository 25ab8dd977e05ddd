# What a build needs of the system. All that is missing is named at once, as Debian's packages.

# "Debian's package:how it is found:what is looked for"
set(TIERBENCH_NEEDS
    pkg-config:package:PkgConfig
    libbenchmark-dev:package:benchmark
    libcli11-dev:package:CLI11
    libfmt-dev:package:fmt
    libhwloc-dev:pkg-config:hwloc
    libpfm4-dev:library:pfm
    libtomlplusplus-dev:package:tomlplusplus
    libxxhash-dev:header:xxhash.h
    libzycore-dev:header:Zycore/Types.h
    libzydis-dev:header:Zydis/Encoder.h
    libzydis-dev:library:Zydis
    nlohmann-json3-dev:package:nlohmann_json
    zlib1g-dev:package:ZLIB)

function(tierbench_stop_for_needs problem)
  list(TRANSFORM ARGN REPLACE ":.*" "" OUTPUT_VARIABLE packages)
  list(REMOVE_DUPLICATES packages)
  list(JOIN packages " " packages)
  # CMake does not wrap an indented line.
  message(FATAL_ERROR "${problem} On Debian or Ubuntu, run\n  sudo apt-get install ${packages}\n")
endfunction()

# Comes before project(), which would stop with a message that names no package.
function(tierbench_require_compiler)
  if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR NOT "$ENV{CXX}$ENV{CMAKE_TOOLCHAIN_FILE}" STREQUAL "")
    return()
  endif()
  find_program(found_compiler NAMES c++ g++ clang++ CC icpx NO_CACHE)
  if(NOT found_compiler)
    tierbench_stop_for_needs("tierbench needs a C++20 compiler, on the PATH or named in CXX."
                             g++ ${TIERBENCH_NEEDS})
  endif()
endfunction()

# Sets `found`. A library's path goes to <NAME>_LIBRARY, and a package's targets to the folder.
function(tierbench_find_need how name)
  if(how STREQUAL "package")
    find_package(${name} QUIET)
    set(found ${${name}_FOUND} PARENT_SCOPE)
  elseif(how STREQUAL "pkg-config")
    find_package(PkgConfig QUIET)
    if(PkgConfig_FOUND)
      pkg_check_modules(${name} QUIET IMPORTED_TARGET ${name})
    endif()
    set(found ${${name}_FOUND} PARENT_SCOPE)
  elseif(how STREQUAL "library")
    string(TOUPPER ${name}_LIBRARY variable)
    find_library(${variable} ${name})
    set(found ${${variable}} PARENT_SCOPE)
  else()
    include(CheckIncludeFileCXX)
    string(MAKE_C_IDENTIFIER HAVE_${name} variable)
    check_include_file_cxx(${name} ${variable})
    set(found ${${variable}} PARENT_SCOPE)
    if(NOT ${variable})
      unset(${variable} CACHE)  # so as to look again once it is installed
    endif()
  endif()
endfunction()

function(tierbench_find_needs)
  # What scripts/setup.sh has taken from Debian, for a system that lacks it.
  set(borrowed ${PROJECT_BINARY_DIR}/borrowed/usr)
  if(EXISTS ${borrowed})
    list(PREPEND CMAKE_PREFIX_PATH ${borrowed})
    set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
    set(CMAKE_REQUIRED_INCLUDES ${borrowed}/include)
    include_directories(SYSTEM ${borrowed}/include)
    file(GLOB libraries ${borrowed}/lib/*/*.so.*)
    file(COPY ${libraries} DESTINATION ${TIERBENCH_MODULE_DIR}/runtime)
  endif()
  set(missing)
  foreach(need IN LISTS TIERBENCH_NEEDS)
    string(REGEX MATCH ":(.*):(.*)" fields ${need})
    tierbench_find_need(${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
    if(NOT found)
      list(APPEND missing ${need})
    endif()
  endforeach()
  if(missing)
    list(TRANSFORM missing REPLACE ".*:" "" OUTPUT_VARIABLE names)
    list(JOIN names ", " names)
    tierbench_stop_for_needs("tierbench needs these, with their development files: ${names}." ${missing})
  endif()
endfunction()
