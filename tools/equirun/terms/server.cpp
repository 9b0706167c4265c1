#include "tools/equirun/terms/server.hpp"

#include <arpa/inet.h>
#include <httplib.h>

#include <equirun/explorer.hpp>

#include "lib/base/ascii.hpp"
#include "lib/base/diagnostics.hpp"
#include "tools/equirun/cli/flags.hpp"

namespace equirun::cli {

namespace {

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

Reply explorer_file(std::string_view path) {
  const std::optional<std::string_view> found = explorer::page_file(path);
  if (!found) return Reply::error(404, fmt::format("there is no route {}", io::excerpt(path)));
  const char* const type = path.ends_with(".js")    ? "text/javascript"
                           : path.ends_with(".css") ? "text/css"
                           : path.ends_with(".svg") ? "image/svg+xml"
                                                    : "text/html";
  return {std::string(*found), 200, fmt::format("{}; charset=utf-8", type)};
}

Reply reply_to(const httplib::Request& request, Api& api) {
  if (request.method != "GET" && request.method != "HEAD")
    return Reply::error(405, "only GET and HEAD are allowed");
  std::string_view parameters = request.target;
  io::take_until(parameters, '?');
  std::string failure;
  try {
    std::optional<Reply> reply = api.answer(request.path, parameters);
    return reply ? std::move(*reply) : explorer_file(request.path);
  } catch (const Error& error) {
    failure = error.message().spelled(flag_of);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  tell(fmt::format("equirun: {}\n", failure));
  return Reply::error(500, failure);
}

void send_reply(const httplib::Request& request, httplib::Response& response, Reply reply) {
  // Ranges can multiply a reply, and Brotli takes far longer than a query. httplib has no switch for either.
  auto& asked = const_cast<httplib::Request&>(request);
  asked.ranges.clear();
  asked.headers.erase("Accept-Encoding");

  response.status = reply.status;
  response.set_header("Content-Type", reply.type);
  if (reply.status == 405) response.set_header("Allow", "GET, HEAD");
  response.body = std::move(reply.body);
}

}  // namespace

ExplorerServer::ExplorerServer(const std::string& host, std::uint16_t port)
    : http_(std::make_unique<httplib::Server>()), host_(io::to_lower(host)), port_(port) {
  // httplib's own choice, SO_REUSEPORT, would let two servers share the port and its requests.
  http_->set_socket_options([this](int socket) {
    socket_ = socket;
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  const std::string address = httplib::hosted_at(host_);
  loopback_ = kind_of(address) == HostKind::loopback;
  if (port == 0) port_ = http_->bind_to_any_port(host_);
  if (port == 0 ? port_ > 0 : http_->bind_to_port(host_, port)) {
    // httplib listens with a backlog of 5, which makes a burst of clients wait. Listening again raises it.
    if (listen(socket_, SOMAXCONN) == 0) return;
  }

  const int failure = errno;
  require(!address.empty() && failure != EADDRNOTAVAIL, "--host {} is not an address of this machine",
          io::excerpt(host_));
  throw SystemError(
      failure == EADDRINUSE
          ? fmt::format("port {} is in use; give another with --port, or --port 0 for a free one", port)
          : fmt::format("cannot listen on port {}: {}", port, std::generic_category().message(failure)));
}

ExplorerServer::~ExplorerServer() = default;

std::string ExplorerServer::url() const {
  return host_.find(':') == std::string::npos ? fmt::format("http://{}:{}/", host_, port_)
                                              : fmt::format("http://[{}]:{}/", host_, port_);
}

// Guards against DNS rebinding, where another site points its own name at this address so that its scripts can
// read the posts. The port is not compared, since a tunnel changes it.
bool ExplorerServer::answers_for(std::string_view host_header) const {
  const bool bracketed = host_header.starts_with('[');
  host_header.remove_prefix(bracketed ? 1 : 0);
  const std::string host = io::to_lower(io::take_until(host_header, bracketed ? ']' : ':'));
  if (host == host_ || kind_of(host) == HostKind::loopback) return true;
  std::array<char, HOST_NAME_MAX + 1> machine{};
  gethostname(machine.data(), HOST_NAME_MAX);
  return !loopback_ && (kind_of(host) == HostKind::address || host == io::to_lower(machine.data()));
}

void ExplorerServer::run(Api& api) {
  http_->new_task_queue = [] { return new httplib::ThreadPool(64); };
  http_->set_keep_alive_max_count(1);  // An idle connection would keep a thread.
  http_->set_keep_alive_timeout(5).set_read_timeout(5).set_write_timeout(30);
  http_->set_idle_interval(1);  // ThreadSanitizer holds back Ctrl-C while accept() blocks.
  http_->set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
  // httplib's own refusals have no body.
  http_->set_error_handler(httplib::Server::Handler([](const httplib::Request& request,
                                                       httplib::Response& response) {
    const char* const problem = response.status == 414 ? "the URL is longer than 8,000 bytes"
                                                       : "the request is malformed, unfinished or too large";
    if (response.body.empty()) send_reply(request, response, Reply::error(response.status, problem));
  }));
  // Before routing, httplib has neither read a body nor matched the path with a recursive regex.
  http_->set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const std::string host = request.get_header_value("Host");
    send_reply(request, response,
               request.get_header_value_count("Host") != 1 ? Reply::error(400, "give one Host header")
               : answers_for(host)
                   ? reply_to(request, api)
                   : Reply::error(
                         403, fmt::format("this server does not answer for the host {}", io::excerpt(host))));
    return httplib::Server::HandlerResponse::Handled;
  });
  http_->listen_after_bind();
  throw SystemError("the server can accept no more connections");
}

}  // namespace equirun::cli
