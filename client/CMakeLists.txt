# The command line without LibTorch.
set(support admin.cc console.cc follow.cc)
set(report report/chart.cc report/html.cc report/html_tree.cc report/importances.cc
           report/leaks.cc report/quality.cc report/sections.cc)
set(web_console account_api api data_api home_api jobs_api models_api sign_in stop_signal
                web_console)
list(TRANSFORM web_console REPLACE "(.+)" "web_console/\\1.cc")
# Only these need CLI11, whose header is slow to compile, so they go together.
set(commands align application audit cancel certificate check command completion console dataset
             decide delete demo deploy doctor drift evaluate explain export forget grant grants
             graph health import init jobs mock predict reference replicas report resume review
             revoke score show simulate status table_flags tensor_commands train trust untrust usage
             wait weights)
list(TRANSFORM commands REPLACE "(.+)" "commands/\\1.cc")
list(APPEND commands command_line.cc)
cleave_library(command_line
  SOURCES ${support} ${report} ${web_console} ${commands}
  PUBLIC cleave_owner
  PRIVATE cleave_http cleave_replication cleave_services cleave_web_assets CLI11::CLI11
          PkgConfig::sodium absl::log_globals absl::log_initialize)
target_compile_definitions(cleave_command_line PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_unity_groups(cleave_command_line support report web_console commands)
add_subdirectory(web_console)

# All of it, as ClientMain.
set(tensor_commands simulation/child_daemon.cc simulation/floors.cc simulation/inferred_job.cc
                    simulation/output.cc simulation/simulation.cc
                    tensor_commands/check.cc tensor_commands/demo.cc
                    tensor_commands/demo_consoles.cc tensor_commands/graph.cc
                    tensor_commands/import.cc tensor_commands/inspection.cc
                    tensor_commands/own_dicts.cc tensor_commands/party_tables.cc
                    tensor_commands/reference.cc tensor_commands/report.cc
                    tensor_commands/simulate.cc tensor_commands/weights.cc program.cc
                    report/report.cc)
cleave_library(client
  SOURCES ${tensor_commands}
  PUBLIC cleave_command_line cleave_graph cleave_serving
  PRIVATE CLI11::CLI11)

cleave_program(cleave-full full_main.cc cleave_client)
cleave_program(cleave main.cc cleave_command_line)
add_dependencies(cleave cleave-full)

# `cleave demo` finds its example in ../share/cleave, seen from the program.
foreach(file automatic.yaml bank.csv bureau.csv job.yaml)
  configure_file(${PROJECT_SOURCE_DIR}/examples/credit/${file}
                 ${PROJECT_BINARY_DIR}/share/cleave/credit/${file} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/cleave DESTINATION share)
