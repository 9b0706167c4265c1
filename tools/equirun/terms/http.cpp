#include "tools/equirun/terms/http.hpp"

#include <arpa/inet.h>
#include <httplib.h>
#include <poll.h>

#include <nlohmann/json.hpp>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"

namespace equirun::cli {

namespace {

constexpr std::size_t connections_at_once = 64;
constexpr std::size_t max_head_bytes = 64 << 10;
constexpr double receive_seconds = 5;
constexpr double send_seconds = 30;
constexpr double linger_seconds = 1;

/// A client's socket. Each step has one deadline, so that a trickle of bytes cannot keep a thread.
class Connection {
 public:
  explicit Connection(int socket) : socket_(socket) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Closing with bytes unread would reset the connection, and could take the reply with it.
  ~Connection() {
    shutdown(socket_, SHUT_WR);
    for (const Stopwatch clock; !receive(linger_seconds - clock.seconds()).empty();) continue;
    close(socket_);
  }

  /// Up to the blank line, or as far as the limits allow.
  std::string receive_head() {
    std::string head;
    for (const Stopwatch clock; head.size() < max_head_bytes && head.find("\r\n\r\n") == std::string::npos;) {
      const std::string_view more = receive(receive_seconds - clock.seconds());
      if (more.empty()) break;
      head += more;
    }
    return head.substr(0, max_head_bytes);
  }

  void send(std::string_view bytes) {
    for (const Stopwatch clock; !bytes.empty() && ready(POLLOUT, send_seconds - clock.seconds());) {
      const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent < 0 && errno != EAGAIN) return;
      bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

 private:
  [[nodiscard]] bool ready(short event, double seconds) const {
    pollfd wanted{socket_, event};
    return seconds > 0 && poll(&wanted, 1, static_cast<int>(1000 * seconds)) > 0;
  }

  std::string_view receive(double seconds) {
    const ssize_t size = ready(POLLIN, seconds) ? recv(socket_, buffer_.data(), buffer_.size(), 0) : 0;
    return {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  int socket_;
  std::array<char, 16 << 10> buffer_{};
};

enum class HostKind { name, address, loopback };

HostKind kind_of(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? HostKind::loopback : HostKind::address;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1)
    return IN6_IS_ADDR_LOOPBACK(&six) ? HostKind::loopback : HostKind::address;
  return host == "localhost" ? HostKind::loopback : HostKind::name;
}

void fill(httplib::Response& response, Reply reply) {
  response.status = reply.status;
  response.set_header("Content-Type", reply.type);
  response.body = std::move(reply.body);
}

}  // namespace

class HttpServer::Engine : public httplib::Server {
 public:
  Engine(const std::string& host, std::uint16_t port) : host_(io::to_lower(host)) {
    new_task_queue = [] { return new httplib::ThreadPool(connections_at_once); };
    set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
          "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Referrer-Policy", "no-referrer"},
         {"Cache-Control", "no-store"}});
    set_error_handler(Handler([](const httplib::Request& /*request*/, httplib::Response& response) {
      if (!response.body.empty()) return;
      fill(response,
           Reply::error(response.status, response.status == 414
                                             ? "the URL is longer than 8,000 bytes"
                                             : "the request is malformed, unfinished or too large"));
    }));
    set_idle_interval(1);  // ThreadSanitizer holds back Ctrl-C while accept() blocks.
    take_port(port);
  }

  [[nodiscard]] bool loopback() const { return kind_of(address_) == HostKind::loopback; }

  [[nodiscard]] std::string url() const {
    return host_.find(':') == std::string::npos ? fmt::format("http://{}:{}/", host_, port_)
                                                : fmt::format("http://[{}]:{}/", host_, port_);
  }

  void serve(const HttpServer::Handler& handler) {
    // Before routing, httplib has neither read a body nor matched the path with a recursive regex.
    set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
      fill(response, answer(request, handler));
      if (response.status == 405) response.set_header("Allow", "GET, HEAD");
      return HandlerResponse::Handled;
    });
    listen_after_bind();
  }

 private:
  void take_port(std::uint16_t port) {
    // httplib's own choice, SO_REUSEPORT, would let two servers share the port and its requests.
    int failure = 0;
    set_socket_options([&](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      failure = EADDRNOTAVAIL;
    });
    if (!bind_to_port(host_, port)) {
      if (failure != 0) failure = errno;
      require(failure != 0 && failure != EADDRNOTAVAIL, "--host {} is not an address of this machine",
              io::excerpt(host_));
      throw SystemError(
          failure == EADDRINUSE
              ? fmt::format("port {} is in use; give another with --port, or --port 0 for a free one", port)
              : fmt::format("cannot listen on port {}: {}", port, std::generic_category().message(failure)));
    }
    ::listen(svr_sock_, SOMAXCONN);  // httplib's backlog of 5 makes a burst of clients wait for seconds.

    sockaddr_storage bound{};
    socklen_t size = sizeof bound;
    std::array<char, NI_MAXHOST> address{};
    std::array<char, NI_MAXSERV> service{};
    getsockname(svr_sock_, reinterpret_cast<sockaddr*>(&bound), &size);
    getnameinfo(reinterpret_cast<sockaddr*>(&bound), size, address.data(), address.size(), service.data(),
                service.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    address_ = address.data();
    port_ = service.data();
  }

  /// Another site can point its own name at this address, and its scripts could then read the posts.
  /// The port is left alone, since a tunnel changes it.
  [[nodiscard]] bool is_own(std::string_view header) const {
    const bool bracketed = header.starts_with('[');
    header.remove_prefix(bracketed ? 1 : 0);
    const std::string host = io::to_lower(io::take_until(header, bracketed ? ']' : ':'));
    if (host == host_ || kind_of(host) == HostKind::loopback) return true;
    std::array<char, HOST_NAME_MAX + 1> machine{};
    gethostname(machine.data(), HOST_NAME_MAX);
    return !loopback() && (kind_of(host) == HostKind::address || host == io::to_lower(machine.data()));
  }

  [[nodiscard]] Reply answer(const httplib::Request& request, const HttpServer::Handler& handler) const {
    if (request.get_header_value_count("Host") != 1) return Reply::error(400, "give one Host header");
    if (const std::string host = request.get_header_value("Host"); !is_own(host))
      return Reply::error(403, fmt::format("this server does not answer for the host {}", io::excerpt(host)));
    if (request.method != "GET" && request.method != "HEAD")
      return Reply::error(405, "only GET and HEAD are allowed");
    std::string_view target = request.target;
    io::take_until(target, '?');
    try {
      return handler(request.path, target);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "equirun: %s\n", error.what());
      return Reply::error(500, error.what());
    }
  }

  /// httplib 0.11 takes lines and headers without limit, for as long as bytes keep coming. So it is given
  /// each request whole, in memory, and appends its reply there. An idle connection would keep a thread, so
  /// each carries one request.
  bool process_and_close_socket(int socket) override {
    Connection connection(socket);
    const std::string head = connection.receive_head();
    httplib::detail::BufferStream stream;
    stream.write(head.data(), head.size());
    process(*this, stream, [](httplib::Request& request) {
      // Ranges can multiply a reply, and httplib's Brotli takes far longer than a query.
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");
    });
    connection.send(std::string_view(stream.get_buffer()).substr(head.size()));
    return true;
  }

  /// Later releases of httplib want both ends' addresses too.
  static void process(auto& server, httplib::Stream& stream, void (*prepare)(httplib::Request&)) {
    bool closed = false;
    if constexpr (requires { server.process_request(stream, true, closed, prepare); }) {
      server.process_request(stream, true, closed, prepare);
    } else {
      server.process_request(stream, "", 0, "", 0, true, closed, prepare);
    }
  }

  std::string host_;
  std::string address_;
  std::string port_;
};

Reply Reply::json(const Json& object, int status) {
  // A query need not be UTF-8.
  return {status, "application/json", object.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

Reply Reply::error(int status, std::string_view message) {
  return json({{"error", message}}, status);
}

HttpServer::HttpServer(const std::string& host, std::uint16_t port)
    : engine_(std::make_unique<Engine>(host, port)) {}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  return engine_->url();
}

bool HttpServer::loopback() const {
  return engine_->loopback();
}

void HttpServer::run(const Handler& handler) {
  engine_->serve(handler);
  throw SystemError("the server can accept no more connections");
}

}  // namespace equirun::cli
