# cleave_messages has no gRPC in it, so core/ may use it. cleave_services is for server/ and client/.
set(messages cleave/v1/admin.proto cleave/v1/job.proto cleave/v1/offer.proto cleave/v1/peer.proto
             cleave/v1/replication.proto cleave/v1/worker.proto)
set(services cleave/v1/admin.proto cleave/v1/peer.proto cleave/v1/replication.proto
             cleave/v1/worker.proto)

add_library(cleave_messages STATIC)
protobuf_generate(TARGET cleave_messages PROTOS ${messages} IMPORT_DIRS .)
target_include_directories(cleave_messages SYSTEM
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(cleave_messages PUBLIC protobuf::libprotobuf)

add_library(cleave_services STATIC)
protobuf_generate(
  TARGET cleave_services PROTOS ${services} IMPORT_DIRS . LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
target_link_libraries(cleave_services PUBLIC cleave_messages gRPC::grpc++)

cleave_export(messages)
cleave_export(services)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cleave DESTINATION ${cleave_headers}
        FILES_MATCHING PATTERN "*.h")

# Generated files reuse the names of their static variables.
set_target_properties(cleave_messages cleave_services PROPERTIES UNITY_BUILD OFF)
