cmake_minimum_required(VERSION 3.25)
project(cleave_example LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(cleave 0.1 CONFIG REQUIRED)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(gate STATIC gate.cc)
target_link_libraries(gate PUBLIC cleave::core)

add_executable(train train.cc)
target_link_libraries(train PRIVATE gate)

# cleaved and cleave, with the layer Gate. `simulate` looks for cleaved beside cleave.
add_executable(gated_cleaved cleaved.cc)
target_link_libraries(gated_cleaved PRIVATE gate cleave::server)
set_target_properties(gated_cleaved PROPERTIES OUTPUT_NAME cleaved)

add_executable(gated_cleave cleave.cc)
target_link_libraries(gated_cleave PRIVATE gate cleave::client)
set_target_properties(gated_cleave PROPERTIES OUTPUT_NAME cleave)
