#include "server/transport/tls.h"

#include <utility>
#include <vector>

#include "grpcpp/security/tls_credentials_options.h"

#include "core/base/status.h"

namespace cleave {
namespace {

namespace tls = grpc::experimental;

class PinVerifier final : public tls::ExternalCertificateVerifier {
 public:
  explicit PinVerifier(CertificateCheck check) : check_(std::move(check)) {}

  // Returning true says that the answer is in `result` already.
  bool Verify(tls::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* result) override {
    const grpc::string_ref pem = request->peer_cert();
    const bool pinned = Guard([&] { return check_({pem.data(), pem.size()}); }).ok();
    *result = pinned ? grpc::Status::OK : grpc::Status(grpc::UNAUTHENTICATED, "not pinned");
    return true;
  }

  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  CertificateCheck check_;
};

void Pin(CertificateCheck check, tls::TlsCredentialsOptions& options) {
  options.set_min_tls_version(grpc_tls_version::TLS1_3);
  options.set_certificate_verifier(
      tls::ExternalCertificateVerifier::Create<PinVerifier>(std::move(check)));
}

}  // namespace

CertificateCheck FingerprintCheck(std::string fingerprint) {
  return [pinned = std::move(fingerprint)](std::string_view certificate) {
    const absl::StatusOr<std::string> shown = Fingerprint(certificate);
    return shown.ok() && *shown == pinned
               ? absl::OkStatus()
               : absl::UnauthenticatedError("it is another certificate.");
  };
}

absl::Status TlsIdentity::Set(const Identity& own) {
  return provider_->UpdateIdentityKeyCertPair(
      std::vector<tls::IdentityKeyOrSignerCertPair>{{own.private_key, own.certificate}});
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> PinnedServerCredentials(
    const TlsIdentity& own, CertificateCheck check) {
  ABSL_ASSIGN_OR_RETURN(auto options, tls::TlsServerCredentialsOptions::Create(own.provider()));
  // "Don't verify" is about a chain to an authority. The client still proves that it has the key.
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_BUT_DONT_VERIFY);
  Pin(std::move(check), options);
  return tls::TlsServerCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> PinnedChannelCredentials(
    const Identity& own, CertificateCheck check) {
  TlsIdentity shown;
  ABSL_RETURN_IF_ERROR(shown.Set(own));
  tls::TlsChannelCredentialsOptions options;
  options.set_identity_certificate_provider(shown.provider());
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  Pin(std::move(check), options);
  return tls::TlsCredentials(options);
}

std::string CallerCertificate(const grpc::ServerContext& context) {
  const auto values = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  return values.empty() ? "" : std::string(values[0].begin(), values[0].end());
}

}  // namespace cleave
