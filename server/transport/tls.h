// Mutual TLS 1.3 with pinned certificates. No authority is trusted and no host name is checked:
// a function sees the other side's certificate, in PEM, and decides.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "grpcpp/security/credentials.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "grpcpp/server_context.h"

#include "core/party/certificate.h"

namespace cleave {

// Called on gRPC's threads, for as long as the credentials or a connection made with them live.
using CertificateCheck = std::function<absl::Status(std::string_view certificate)>;

// Accepts only the certificate with that Fingerprint.
CertificateCheck FingerprintCheck(std::string fingerprint);

// The key and certificate that this party shows in a handshake.
class TlsIdentity {
 public:
  // Connections that are made from now on use `own`.
  absl::Status Set(const Identity& own);
  const auto& provider() const { return provider_; }

 private:
  std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> provider_ =
      std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
};

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> PinnedServerCredentials(
    const TlsIdentity& own, CertificateCheck check);

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> PinnedChannelCredentials(
    const Identity& own, CertificateCheck check);

// In PEM. Empty if the caller showed none.
std::string CallerCertificate(const grpc::ServerContext& context);

}  // namespace cleave
