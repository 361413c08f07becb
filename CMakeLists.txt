cmake_minimum_required(VERSION 3.25)
project(cleave VERSION 0.1.0 LANGUAGES CXX)

option(CLEAVE_AVX512 "Also compile the kernels for AVX-512" ON)
option(BUILD_TESTING "Build the C++ tests" ON)
option(CLEAVE_SANITIZE "Build with ASan, UBSan and libFuzzer's coverage; needs Clang" OFF)
# LibTorch's and gRPC's headers take seconds to parse, so a target's files are compiled together.
option(CMAKE_UNITY_BUILD "Compile the files of a target together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Abseil's Mutex has other symbols without NDEBUG than the packaged libraries were built with.
add_compile_definitions(NDEBUG)
# Keeps the checkout's path out of the objects, so that clones share a compiler cache.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(CLEAVE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  # Under ASan, Abseil's hash tables would get another layout than the packaged libraries have.
  add_compile_definitions(NDEBUG_SANITIZER)
endif()

include(core/cleave-dependencies.cmake)

set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake leaves an empty entry in the path, which loads libraries from the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(cleave_headers include/cleave)
set(cleave_package lib/cmake/cleave)

# Gives a target of hand-written code the warnings.
function(cleave_warnings target)
  # GCC sees a dangling else in `if (x) ABSL_RETURN_IF_ERROR(y);`, which the macro guards against.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           -Wno-dangling-else)
endfunction()

# Makes the library cleave_NAME known as cleave::NAME, here and once it is installed.
function(cleave_export name)
  add_library(cleave::${name} ALIAS cleave_${name})
  set_target_properties(cleave_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(cleave_${name} INTERFACE cxx_std_20)
  install(TARGETS cleave_${name} EXPORT cleave-targets ARCHIVE DESTINATION lib
          INCLUDES DESTINATION ${cleave_headers})
endfunction()

# cleave_library(NAME SOURCES file... PUBLIC library... PRIVATE library...) adds cleave_NAME.
function(cleave_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(cleave_${name} STATIC ${arg_SOURCES})
  target_link_libraries(cleave_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_include_directories(cleave_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  cleave_warnings(cleave_${name})
  cleave_export(${name})
endfunction()

# A program that is one file and a library.
function(cleave_program name main library)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${library})
  cleave_warnings(${name})
  install(TARGETS ${name} DESTINATION bin)
endfunction()

# Compiles the files of each of the named lists together.
function(cleave_unity_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(group ${ARGN})
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# For a file of loops over arrays.
function(cleave_vectorize file)
  set_source_files_properties(${file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
  if(NOT CLEAVE_AVX512)
    set_source_files_properties(${file} PROPERTIES COMPILE_DEFINITIONS CLEAVE_WITHOUT_AVX512)
  endif()
endfunction()

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(compat)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cleave-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cleave-config-version.cmake DESTINATION ${cleave_package})
install(EXPORT cleave-targets NAMESPACE cleave:: DESTINATION ${cleave_package})

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples/library)
endif()
