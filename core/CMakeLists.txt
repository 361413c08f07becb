# One target a folder. Each may use only those before it.
set(without_libtorch base settings data party replication views owner crypto)
set(models tensor random nn data/preprocess metrics privacy job graph)
set(protocols link session align part explain checkpoint scorecard channel train serving)
foreach(folder ${without_libtorch} ${models} ${protocols})
  add_subdirectory(${folder})
endforeach()

# All of them, for a program that uses Cleave as a library.
add_library(cleave_core INTERFACE)
target_link_libraries(cleave_core INTERFACE cleave_graph cleave_owner cleave_serving)
cleave_export(core)

install(FILES cleave-config.cmake cleave-dependencies.cmake DESTINATION ${cleave_package})
