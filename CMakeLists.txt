cmake_minimum_required(VERSION 3.25)
project(cleave VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the C++ tests" ON)
# LibTorch's and gRPC's headers take seconds to parse, so a target's files are compiled together.
option(CMAKE_UNITY_BUILD "Compile the files of a target together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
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

# Protobuf and gRPC come before Torch, which would otherwise look for a Protobuf of its own.
find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Torch CONFIG REQUIRED)
find_package(Arrow CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)

# Gives a target of hand-written code the include root and the warnings.
function(cleave_settings target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  # GCC sees a dangling else in `if (x) ABSL_RETURN_IF_ERROR(y);`, which the macro guards against.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           -Wno-dangling-else)
endfunction()

# cleave_library(NAME SOURCES file... PUBLIC library... PRIVATE library...) adds cleave_NAME.
function(cleave_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(cleave_${name} STATIC ${arg_SOURCES})
  target_link_libraries(cleave_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  cleave_settings(cleave_${name})
endfunction()

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(server)
add_subdirectory(client)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
