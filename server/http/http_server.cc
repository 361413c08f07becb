#include "server/http/http_server.h"

#include <atomic>
#include <optional>
#include <thread>

#include "boost/asio/as_tuple.hpp"
#include "boost/asio/co_spawn.hpp"
#include "boost/asio/detached.hpp"
#include "boost/asio/ssl.hpp"
#include "boost/asio/steady_timer.hpp"
#include "boost/asio/thread_pool.hpp"
#include "boost/asio/use_awaitable.hpp"
#include "boost/beast/core.hpp"
#include "boost/beast/http.hpp"
#include "spdlog/spdlog.h"

#include "core/base/document.h"
#include "core/base/guarded.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using Parser = http::request_parser<http::string_body>;

constexpr size_t kAnsweringThreads = 64;
constexpr auto kOrError = asio::as_tuple(asio::use_awaitable);

absl::StatusOr<std::shared_ptr<asio::ssl::context>> TlsContextFor(const Identity& identity) {
  return Guard([&]() -> absl::StatusOr<std::shared_ptr<asio::ssl::context>> {
    auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tlsv13_server);
    context->use_certificate(asio::buffer(identity.certificate), asio::ssl::context::pem);
    context->use_private_key(asio::buffer(identity.private_key), asio::ssl::context::pem);
    // A client may show any certificate whose key it has. The router decides whether it is pinned.
    context->set_verify_mode(asio::ssl::verify_peer);
    context->set_verify_callback([](bool, asio::ssl::verify_context&) { return true; });
    SSL_CTX_set_num_tickets(context->native_handle(), 0);
    return context;
  });
}

std::string ClientCertificate(SSL* session) {
  const X509* const certificate = SSL_get0_peer_certificate(session);
  const std::unique_ptr<BIO, decltype(&BIO_free)> out(BIO_new(BIO_s_mem()), BIO_free);
  if (certificate == nullptr || PEM_write_bio_X509(out.get(), certificate) != 1) return "";
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(out.get(), &text);
  return {text, size};
}

HttpHead HeadOf(const Parser& parser, const std::string& certificate) {
  const std::string_view target = parser.get().target();
  const size_t mark = std::min(target.find('?'), target.size());
  return {.method = parser.get().method_string(),
          .path = std::string(target.substr(0, mark)),
          .query = std::string(target.substr(std::min(mark + 1, target.size()))),
          .authorization = parser.get()[http::field::authorization],
          .certificate = certificate,
          .host = parser.get()[http::field::host],
          .origin = parser.get()[http::field::origin],
          .fetch_site = parser.get()["Sec-Fetch-Site"],
          .cookie = parser.get()[http::field::cookie]};
}

// Nothing if the client is gone, or was too slow.
std::optional<HttpResponse> ResponseTo(const beast::error_code& error) {
  if (error == http::error::body_limit) {
    return HttpResponse::Failure(
        413, absl::StrCat("a body may have ", WithCommas(kLargestHttpBody), " bytes. Split it."));
  }
  if (error == http::error::header_limit)
    return HttpResponse::Failure(431, "the head is too long.");
  if (error == http::error::end_of_stream ||
      error.category() != make_error_code(http::error::bad_method).category())
    return std::nullopt;
  return HttpResponse::Failure(400, "this is not an HTTP request: " + error.message());
}

// Adds to a total for as long as it lives.
class Share {
 public:
  Share(std::atomic<size_t>& total, size_t amount) : total_(total), amount_(amount) {
    total += amount;
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { total_ -= amount_; }

 private:
  std::atomic<size_t>& total_;
  const size_t amount_;
};

class BeastServer final : public HttpServer {
 public:
  BeastServer(bool behind_proxy, HttpRouter router)
      : behind_proxy_(behind_proxy), router_(std::move(router)) {}

  ~BeastServer() override {
    stopping_ = true;
    for (int waits = 0; requests_ > 0 && waits < 300; ++waits)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    io_.stop();
    if (thread_.joinable()) thread_.join();
    pool_.join();
  }

  absl::Status SetIdentity(const Identity& identity) override {
    ABSL_ASSIGN_OR_RETURN(auto context, TlsContextFor(identity));
    tls_.With([&](auto& current) { current = std::move(context); });
    return absl::OkStatus();
  }

  uint16_t port() const override { return port_; }

  void Listen(std::string_view address) {
    const size_t colon = address.rfind(':');
    const size_t bracket = address.starts_with('[') ? 1 : 0;
    const auto found =
        tcp::resolver(io_).resolve(address.substr(bracket, colon - 2 * bracket),
                                   address.substr(colon + 1), tcp::resolver::passive);
    acceptor_ = tcp::acceptor(io_, found.begin()->endpoint());
    port_ = acceptor_.local_endpoint().port();
    co_spawn(io_, Accept(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
  }

 private:
  asio::awaitable<void> Accept() {
    while (true) {
      tcp::socket socket(io_);
      const beast::error_code error =
          std::get<0>(co_await acceptor_.async_accept(socket, kOrError));
      if (error) {
        // Such as too many open files, which would otherwise spin.
        asio::steady_timer pause(io_, std::chrono::milliseconds(100));
        co_await pause.async_wait(kOrError);
      } else if (connections_ < kMostHttpConnections) {
        co_spawn(io_, Serve(std::move(socket)), asio::detached);
      }
    }
  }

  asio::awaitable<void> Serve(tcp::socket socket) {
    const Share connection(connections_, 1);
    beast::tcp_stream stream(std::move(socket));
    stream.socket().set_option(tcp::no_delay(true));
    beast::flat_buffer buffer(4 * kLargestHttpHead);
    stream.expires_after(kHttpHeadTime);
    if (co_await beast::async_detect_ssl(stream, buffer, asio::use_awaitable)) {
      const std::shared_ptr<asio::ssl::context> context = tls_.Copy();
      if (!context) co_return;
      asio::ssl::stream<beast::tcp_stream&> secure(stream, *context);
      buffer.consume(co_await secure.async_handshake(asio::ssl::stream_base::server, buffer.data(),
                                                     asio::use_awaitable));
      co_await Converse(secure, buffer, ClientCertificate(secure.native_handle()));
    } else if (behind_proxy_ || stream.socket().local_endpoint().address().is_loopback()) {
      co_await Converse(stream, buffer, "");
    } else {
      co_await Respond(stream, HttpResponse::Failure(400, "this port needs TLS. Use https."),
                       false);
    }
    // Closing with unread bytes would reset the connection, and could lose the last response.
    stream.socket().shutdown(tcp::socket::shutdown_send);
    stream.expires_after(std::chrono::seconds(2));
    for (beast::error_code error; !error;)
      std::tie(error, std::ignore) =
          co_await stream.async_read_some(buffer.prepare(4096), kOrError);
  }

  template <typename Stream>
  asio::awaitable<void> Converse(Stream& stream, beast::flat_buffer& buffer,
                                 std::string certificate) {
    beast::tcp_stream& lowest = beast::get_lowest_layer(stream);
    for (bool open = true, first = true; open; first = false) {
      if (!first && buffer.size() == 0) {
        lowest.expires_after(kHttpIdleTime);
        buffer.commit(co_await stream.async_read_some(buffer.prepare(4096), asio::use_awaitable));
      }
      const Share request(requests_, 1);
      Parser parser;
      parser.header_limit(kLargestHttpHead);
      parser.body_limit(kLargestHttpBody);
      std::optional<HttpResponse> response = co_await Answer(stream, buffer, parser, certificate);
      if (!response) break;
      open = parser.is_done() && parser.keep_alive() && !stopping_;
      co_await Respond(stream, *std::move(response), open,
                       parser.get().method() == http::verb::head);
    }
  }

  template <typename Stream>
  asio::awaitable<std::optional<HttpResponse>> Answer(Stream& stream, beast::flat_buffer& buffer,
                                                      Parser& parser,
                                                      const std::string& certificate) {
    beast::tcp_stream& lowest = beast::get_lowest_layer(stream);
    lowest.expires_after(kHttpHeadTime);
    beast::error_code error =
        std::get<0>(co_await http::async_read_header(stream, buffer, parser, kOrError));
    if (error) co_return ResponseTo(error);
    auto routed = router_(HeadOf(parser, certificate));
    if (auto* const response = std::get_if<HttpResponse>(&routed)) co_return std::move(*response);

    const size_t bytes = parser.is_done() ? 0 : parser.content_length().value_or(kLargestHttpBody);
    const Share share(body_bytes_, bytes);
    if (body_bytes_ > kMostHttpBodyBytes) {
      HttpResponse busy = HttpResponse::Failure(503, "too many large requests are under way.");
      busy.headers.emplace_back("Retry-After", "1");
      co_return busy;
    }
    lowest.expires_after(kHttpBodyTime);
    if (beast::iequals(parser.get()[http::field::expect], "100-continue")) {
      const http::response<http::empty_body> go_on(http::status::continue_, 11);
      co_await http::async_write(stream, go_on, asio::use_awaitable);
    }
    if (!parser.is_done())
      error = std::get<0>(co_await http::async_read(stream, buffer, parser, kOrError));
    if (error) co_return ResponseTo(error);
    co_return co_await co_spawn(
        pool_, Handle(std::get<HttpBodyHandler>(std::move(routed)), std::move(parser.get().body())),
        asio::use_awaitable);
  }

  static asio::awaitable<HttpResponse> Handle(HttpBodyHandler handler, std::string body) {
    const absl::StatusOr<HttpResponse> response =
        Guard([&]() -> absl::StatusOr<HttpResponse> { return handler(body); });
    if (response.ok()) co_return *response;
    spdlog::error("an HTTP request failed: {}", response.status().message());
    co_return HttpResponse::Failure(500, "the request failed. The daemon's log has the reason.");
  }

  template <typename Stream>
  static asio::awaitable<void> Respond(Stream& stream, HttpResponse given, bool keep_alive,
                                       bool head_only = false) {
    http::response<http::string_body> response(http::int_to_status(given.status), 11,
                                               std::move(given.body));
    response.set(http::field::content_type, "application/json");
    response.set(http::field::cache_control, "no-store");
    response.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : given.headers) response.set(name, value);
    response.keep_alive(keep_alive);
    response.prepare_payload();
    if (head_only) response.body().clear();
    beast::get_lowest_layer(stream).expires_after(kHttpBodyTime);
    co_await http::async_write(stream, response, asio::use_awaitable);
  }

  const bool behind_proxy_;
  const HttpRouter router_;
  // Null without an identity.
  Guarded<std::shared_ptr<asio::ssl::context>> tls_;
  uint16_t port_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<size_t> connections_ = 0;
  // Those that have begun to arrive, and have not been answered.
  std::atomic<size_t> requests_ = 0;
  std::atomic<size_t> body_bytes_ = 0;
  asio::io_context io_;
  asio::thread_pool pool_{kAnsweringThreads};
  tcp::acceptor acceptor_{io_};
  std::thread thread_;
};

}  // namespace

HttpResponse HttpResponse::Failure(unsigned status, std::string_view message) {
  return {status, Json{{"error", Printable(message)}}.dump()};
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& address,
                                                              const Identity& identity,
                                                              bool behind_proxy,
                                                              HttpRouter router) {
  auto server = std::make_unique<BeastServer>(behind_proxy, std::move(router));
  ABSL_RETURN_IF_ERROR(server->SetIdentity(identity));
  ABSL_RETURN_IF_ERROR(Guard([&] {
    server->Listen(address);
    return absl::OkStatus();
  }));
  return server;
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::StartOnLoopback(uint16_t port,
                                                                        HttpRouter router) {
  return Guard([&]() -> absl::StatusOr<std::unique_ptr<HttpServer>> {
    auto server = std::make_unique<BeastServer>(/*behind_proxy=*/false, std::move(router));
    server->Listen(absl::StrCat("127.0.0.1:", port));
    return server;
  });
}

}  // namespace cleave
