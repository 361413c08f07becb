find_package(GTest CONFIG REQUIRED)

# Few programs, because each one pays for LibTorch's headers and for loading it.
# cleave_test_program(NAME SOURCES file... LIBRARIES library...)
function(cleave_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  cleave_warnings(${name})
  # Tests compile twice as fast without optimisation, and the code under test keeps its own.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# The same, for one that CTest runs, in that many shares side by side.
function(cleave_test name shards)
  cleave_test_program(${name} ${ARGN} GTest::gmock_main)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}_${shard} COMMAND ${name})
    set_tests_properties(${name}_${shard} PROPERTIES TIMEOUT 5400
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

cleave_test(library_test 1
  SOURCES core/graph/network_graph_test.cc core/nn/blob_test.cc core/nn/converter_test.cc
          core/nn/dense_chain_test.cc core/nn/loss_test.cc core/nn/model_test.cc
          core/nn/network_test.cc core/nn/ramps_test.cc core/nn/sequence_test.cc
          core/nn/wrapped_module_test.cc
          core/random/distributions_test.cc core/tensor/convert_test.cc core/tensor/device_test.cc
          core/tensor/ops_test.cc core/tensor/product_test.cc core/tensor/safetensors_test.cc
  LIBRARIES cleave_graph)

cleave_test(crypto_test 1
  SOURCES core/crypto/band_store_test.cc core/crypto/base_ot_test.cc core/crypto/block_test.cc
          core/crypto/linear_code_test.cc core/crypto/oprf_test.cc core/crypto/ot_extension_test.cc
          core/crypto/powers_test.cc core/crypto/processor_test.cc core/crypto/seed_streams_test.cc
  LIBRARIES cleave_crypto)
add_test(NAME crypto_test_avx2 COMMAND crypto_test)
set_tests_properties(crypto_test_avx2 PROPERTIES ENVIRONMENT "CLEAVE_INSTRUCTIONS=avx2")
# The second variable hides AES-NI and every other extension from OpenSSL.
add_test(NAME crypto_test_portable COMMAND crypto_test)
set_tests_properties(crypto_test_portable PROPERTIES
                     ENVIRONMENT "CLEAVE_INSTRUCTIONS=portable;OPENSSL_ia32cap=0:0")

cleave_test(core_test 3
  SOURCES core/align/align_test.cc core/align/buckets_test.cc core/align/count_test.cc
          core/align/intersection_test.cc core/base/document_test.cc core/base/files_test.cc
          core/base/key_test.cc core/base/quotas_test.cc core/base/text_test.cc
          core/channel/cut_channel_test.cc core/checkpoint/recovery_test.cc core/data/csv_test.cc
          core/data/identifiers_test.cc core/data/ids_test.cc core/data/labels_test.cc
          core/data/preprocessing_test.cc core/explain/shapley_test.cc core/job/automatic_test.cc
          core/job/job_test.cc core/link/frame_parser_test.cc core/link/quantize_test.cc
          core/link/tampering_test.cc core/metrics/quality_test.cc core/party/folder_test.cc
          core/party/grant_test.cc core/privacy/privacy_test.cc
          core/scorecard/scorecard_test.cc core/serving/lookups_test.cc
          core/session/failure_test.cc core/session/handshake_test.cc core/train/pipeline_test.cc
          core/train/split_test.cc core/train/train_test.cc support/frame_edits.cc
          support/memory_link.cc
  LIBRARIES cleave_owner cleave_serving)

add_library(fuzz_targets OBJECT fuzz/binary_tables.cc fuzz/exchanges.cc fuzz/files.cc fuzz/http.cc
            fuzz/replicas.cc fuzz/targets.cc fuzz/trained_pair.cc fuzz/workers.cc
            support/memory_link.cc)
target_link_libraries(fuzz_targets PUBLIC cleave_mpi Arrow::arrow_shared Parquet::parquet_shared
                                          PkgConfig::zip spdlog::spdlog GTest::gmock)
target_compile_options(fuzz_targets PRIVATE -O0)
cleave_warnings(fuzz_targets)
set_source_files_properties(fuzz/binary_tables.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cleave_test(fuzz_test 1 SOURCES fuzz/property_test.cc LIBRARIES fuzz_targets)

# Every build compiles the entry points, so that they are linted.
add_library(fuzzer_entry OBJECT fuzz/fuzzer.cc)
target_link_libraries(fuzzer_entry PUBLIC cleave_base GTest::gmock)
cleave_warnings(fuzzer_entry)
if(CLEAVE_SANITIZE)
  cleave_test_program(fuzzer LIBRARIES fuzzer_entry fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_library(on_nfs MODULE support/on_nfs.cc)
cleave_warnings(on_nfs)
set_target_properties(on_nfs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

cleave_test_program(oracle_runner SOURCES oracle/runner.cc LIBRARIES cleave_nn)
cleave_test_program(paillier_runner SOURCES oracle/paillier_runner.cc LIBRARIES cleave_crypto)

cleave_test(server_test 1
  SOURCES compat/released_names_test.cc server/jobs/job_manager_test.cc
          server/runtime/job_slots_test.cc server/runtime/retry_backoff_test.cc
          server/scoring/rate_limiter_test.cc server/scoring/traffic_meter_test.cc
          server/transport/grpc_link_test.cc
  LIBRARIES cleave_server)
target_include_directories(server_test PRIVATE ${PROJECT_BINARY_DIR}/compat/forwarding)
