# One target a folder. Each may use only those above it.
foreach(folder base tensor random nn data metrics crypto privacy job graph protocol party)
  add_subdirectory(${folder})
endforeach()

# All of them, for a program that uses Cleave as a library.
add_library(cleave_core INTERFACE)
target_link_libraries(cleave_core INTERFACE cleave_graph cleave_party)
cleave_export(core)

install(DIRECTORY . DESTINATION ${cleave_headers}/core FILES_MATCHING PATTERN "*.h")
install(FILES cleave-config.cmake cleave-dependencies.cmake DESTINATION ${cleave_package})
