set(scoring lookup_service.cc partner_line.cc scorer.cc scoring_desk.cc)
set(training admin_service.cc attempts.cc daemon.cc dial.cc doctor.cc grant_watch.cc grpc_link.cc
             job_board.cc job_control.cc leader.cc live_job.cc log.cc monitor.cc partner.cc
             peer_service.cc places.cc prediction_rows.cc program.cc proposal.cc safeguards.cc
             submission.cc tls.cc)
cleave_library(server
  SOURCES ${training} ${scoring}
  PUBLIC cleave_party cleave_services
  PRIVATE CLI11::CLI11 absl::log_globals absl::log_initialize gRPC::grpc++_reflection
          prometheus-cpp::pull spdlog::spdlog)
target_compile_definitions(cleave_server PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_unity_groups(cleave_server training scoring)
cleave_program(cleaved cleave_server)
install(FILES program.h DESTINATION ${cleave_headers}/server)
