add_executable(cleave
  admin.cc child.cc console.cc follow.cc job_view.cc predictions_csv.cc rehearsal.cc
  rehearsal_output.cc
  main.cc commands/cancel.cc commands/command.cc commands/dataset.cc commands/demo.cc
  commands/export.cc commands/grant.cc commands/init.cc commands/jobs.cc commands/predict.cc
  commands/simulate.cc commands/status.cc commands/train.cc commands/trust.cc commands/wait.cc)
target_link_libraries(cleave PRIVATE cleave_party cleave_services CLI11::CLI11 absl::log_globals
                                     absl::log_initialize)
target_compile_definitions(cleave PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_settings(cleave)

# Only the commands need CLI11, whose header is slow to compile, so they go together.
get_target_property(sources cleave SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP support)
list(FILTER sources INCLUDE REGEX "^main|^commands/")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP commands)
set_target_properties(cleave PROPERTIES UNITY_BUILD_MODE GROUP)

# `cleave demo` finds its example in ../share/cleave, seen from the program.
foreach(file bank.csv bureau.csv job.yaml)
  configure_file(${PROJECT_SOURCE_DIR}/examples/credit/${file}
                 ${PROJECT_BINARY_DIR}/share/cleave/credit/${file} COPYONLY)
endforeach()
