# find_package(cleave) gives cleave::core, and a target for each folder of it, such as cleave::nn.
# cleave::server and cleave::client are the two programs, without their main functions.
include(${CMAKE_CURRENT_LIST_DIR}/cleave-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cleave-targets.cmake)
