cleave_library(server
  SOURCES admin_service.cc daemon.cc dial.cc grpc_link.cc job_board.cc leader.cc live_job.cc
          partner.cc peer_service.cc prediction_rows.cc tls.cc
  PUBLIC cleave_party cleave_services spdlog::spdlog)

add_executable(cleaved main.cc)
target_link_libraries(cleaved PRIVATE cleave_server CLI11::CLI11 absl::log_globals
                                      absl::log_initialize)
target_compile_definitions(cleaved PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_settings(cleaved)
