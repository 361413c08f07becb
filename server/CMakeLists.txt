cleave_library(server
  SOURCES admin_service.cc attempts.cc daemon.cc dial.cc doctor.cc grant_watch.cc grpc_link.cc
          job_board.cc job_control.cc leader.cc live_job.cc log.cc monitor.cc partner.cc
          peer_service.cc places.cc prediction_rows.cc program.cc proposal.cc submission.cc tls.cc
  PUBLIC cleave_party cleave_services
  PRIVATE CLI11::CLI11 absl::log_globals absl::log_initialize gRPC::grpc++_reflection
          prometheus-cpp::pull spdlog::spdlog)
target_compile_definitions(cleave_server PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_program(cleaved cleave_server)
install(FILES program.h DESTINATION ${cleave_headers}/server)
