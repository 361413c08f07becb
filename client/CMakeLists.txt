set(support admin.cc child.cc console.cc findings_view.cc follow.cc grant_view.cc job_view.cc
            leakage_view.cc party_tables.cc predictions_csv.cc rehearsal.cc rehearsal_output.cc
            rows_view.cc)
set(report report/chart.cc report/html.cc report/leaks.cc report/quality.cc report/report.cc)
# Only these need CLI11, whose header is slow to compile, so they go together.
set(commands align application audit cancel certificate check command completion dataset decide
             delete demo deploy doctor evaluate export grant grants graph health import init
             inspection jobs mock predict reference report resume revoke score show simulate status
             table_flags train trust untrust wait weights)
list(TRANSFORM commands REPLACE "(.+)" "commands/\\1.cc")
list(APPEND commands program.cc)

cleave_library(client
  SOURCES ${support} ${report} ${commands}
  PUBLIC cleave_party cleave_graph
  PRIVATE cleave_services CLI11::CLI11 absl::log_globals absl::log_initialize)
target_compile_definitions(cleave_client PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_unity_groups(cleave_client support report commands)
cleave_program(cleave cleave_client)

# `cleave demo` finds its example in ../share/cleave, seen from the program.
foreach(file bank.csv bureau.csv job.yaml)
  configure_file(${PROJECT_SOURCE_DIR}/examples/credit/${file}
                 ${PROJECT_BINARY_DIR}/share/cleave/credit/${file} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/cleave DESTINATION share)
install(FILES program.h DESTINATION ${cleave_headers}/client)
