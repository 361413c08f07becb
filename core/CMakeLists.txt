# One target a folder. Each may use only those above it.
foreach(folder base tensor random nn data metrics crypto job protocol party)
  add_subdirectory(${folder})
endforeach()
