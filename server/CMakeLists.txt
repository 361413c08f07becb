# Each folder may use only those before it.
set(runtime runtime/clock.cc runtime/job_slots.cc runtime/log.cc runtime/metrics.cc)
set(transport transport/dial.cc transport/grpc_link.cc transport/standby_links.cc
              transport/tls.cc transport/trust_watch.cc)
set(workers heartbeat launch_command launcher messages suitability worker_group worker_input
            worker_runner)
list(TRANSFORM workers REPLACE "(.+)" "workers/\\1.cc")
set(jobs jobs/active_job.cc jobs/crash_count.cc jobs/job_attempt.cc jobs/job_lease.cc
         jobs/job_manager.cc jobs/job_reporter.cc jobs/job_storage.cc)
set(leader leader/end_notice.cc leader/job_control.cc leader/label_safeguards.cc
           leader/leader_job_runner.cc leader/overlap_count.cc
           leader/partner_calls.cc leader/prediction_rows.cc leader/submission.cc)
set(partner partner/call_audit.cc partner/leader_dialler.cc partner/model_use.cc
            partner/partner_job_runner.cc partner/peer_call.cc
            partner/peer_call_handler.cc partner/peer_service.cc partner/proposal.cc
            partner/requests.cc partner/safeguards.cc)
set(scoring application_scorer batch_scheduler drift_monitor lookup_service model_preloader
            model_server partner_connection partner_pool private_lookup_service
            private_table_fetcher rate_limiter served_part stale_tables tally traffic_meter)
list(TRANSFORM scoring REPLACE "(.+)" "scoring/\\1.cc")
set(replication replication/follower.cc replication/primary_client.cc
                replication/replication_key.cc replication/replication_service.cc)
set(admin admin/admin_service.cc admin/doctor.cc admin/drift_check.cc admin/job_listing.cc
          admin/job_review.cc)
set(plumbing ${runtime} ${transport})
set(training ${jobs} ${leader} ${partner})
set(daemon http/scoring_api.cc ${replication} ${admin} daemon.cc listeners.cc program.cc)

cleave_library(server
  SOURCES ${plumbing} ${workers} ${training} ${scoring} ${daemon}
  PUBLIC cleave_http cleave_owner cleave_replication cleave_services cleave_serving
  PRIVATE CLI11::CLI11 OpenSSL::SSL absl::log_globals absl::log_initialize
          gRPC::grpc++_reflection prometheus-cpp::pull spdlog::spdlog)
target_compile_definitions(cleave_server PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_unity_groups(cleave_server plumbing workers training scoring daemon)

# The console serves its pages with this too, so it needs no LibTorch.
cleave_library(http
  SOURCES http/http_server.cc
  PUBLIC cleave_party_folder
  PRIVATE OpenSSL::SSL spdlog::spdlog)
# Boost.Beast is only headers, and conda-forge's package of them has no CMake files.
find_path(boost_headers boost/beast.hpp REQUIRED)
target_include_directories(cleave_http SYSTEM PRIVATE ${boost_headers})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/openapi.json)
file(READ http/openapi.json openapi)
file(CONFIGURE OUTPUT generated/openapi.inc CONTENT "R\"json(@openapi@)json\"\n" @ONLY)
target_include_directories(cleave_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

cleave_program(cleaved main.cc cleave_server)

# The only installed program that links MPI. The daemon looks for it, and for MPICH's launchers,
# beside itself.
find_library(mpi_library mpi REQUIRED)
add_library(cleave_mpi STATIC mpi/table_share.cc mpi/worker.cc mpi/world.cc)
target_link_libraries(cleave_mpi PUBLIC cleave_server PRIVATE ${mpi_library})
cleave_warnings(cleave_mpi)
cleave_program(cleave-worker mpi/main.cc cleave_mpi)
target_sources(cleave-worker PRIVATE mpi/daemon_port.cc)
target_link_libraries(cleave-worker PRIVATE CLI11::CLI11 absl::log_globals absl::log_initialize)
target_compile_definitions(cleave-worker PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
add_dependencies(cleaved cleave-worker)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(program mpiexec.gforker mpiexec.hydra hydra_pmi_proxy)
  find_program(path_of_${program} ${program} REQUIRED)
  file(CREATE_LINK ${path_of_${program}} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program} SYMBOLIC)
endforeach()
