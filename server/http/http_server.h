// An HTTP/1.1 server on Boost.Beast, with TLS 1.3. One thread serves every connection, and gives
// each step a deadline, so a slow client holds only its socket. Requests are answered on a pool of
// threads.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

#include "core/party/certificate.h"

namespace cleave {

inline constexpr size_t kMostHttpConnections = 512;
inline constexpr size_t kLargestHttpHead = 16 << 10;
inline constexpr size_t kLargestHttpBody = 16 << 20;
// Of all the requests that are under way.
inline constexpr size_t kMostHttpBodyBytes = 64 << 20;
// For the handshake and for a request's head, then for its body and for the response, and between
// two requests.
inline constexpr std::chrono::seconds kHttpHeadTime(10);
inline constexpr std::chrono::seconds kHttpBodyTime(30);
inline constexpr std::chrono::seconds kHttpIdleTime(75);

// A request without its body.
struct HttpHead {
  std::string method;
  // The path, and the query after any '?'.
  std::string path;
  std::string query;
  std::string authorization;
  // The client's, in PEM. Empty if it showed none.
  std::string certificate;
  // What a browser says of where a request comes from: Host, Origin, Sec-Fetch-Site and Cookie.
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string cookie;
};

struct HttpResponse {
  // {"error": `message`}.
  static HttpResponse Failure(unsigned status, std::string_view message);

  unsigned status;
  // JSON, unless `headers` have another Content-Type.
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Answers a request from its body, on the pool.
using HttpBodyHandler = std::function<HttpResponse(const std::string& body)>;
// Must be quick. If it gives a response, the body is never read.
using HttpRouter = std::function<std::variant<HttpResponse, HttpBodyHandler>(const HttpHead&)>;

class HttpServer {
 public:
  // It takes plain HTTP too, over loopback or if it is `behind_proxy`. Fails if `address` cannot be
  // listened on.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& address,
                                                           const Identity& identity,
                                                           bool behind_proxy, HttpRouter router);

  // Takes only plain HTTP, on 127.0.0.1. With a `port` of 0, it picks a free one.
  static absl::StatusOr<std::unique_ptr<HttpServer>> StartOnLoopback(uint16_t port,
                                                                     HttpRouter router);

  // Gives the requests that are under way a moment to finish.
  virtual ~HttpServer() = default;

  // For the connections that are made from now on.
  virtual absl::Status SetIdentity(const Identity& identity) = 0;

  virtual uint16_t port() const = 0;
};

}  // namespace cleave
