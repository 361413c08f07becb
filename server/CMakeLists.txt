cleave_library(server
  SOURCES admin_service.cc daemon.cc dial.cc grpc_link.cc job_board.cc leader.cc live_job.cc
          partner.cc peer_service.cc prediction_rows.cc program.cc tls.cc
  PUBLIC cleave_party cleave_services
  PRIVATE CLI11::CLI11 absl::log_globals absl::log_initialize spdlog::spdlog)
target_compile_definitions(cleave_server PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_program(cleaved cleave_server)
install(FILES program.h DESTINATION ${cleave_headers}/server)
