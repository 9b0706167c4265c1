#pragma once

#include "tools/equirun/terms/api.hpp"

namespace httplib {
class Server;
}

namespace equirun::cli {

/// Serves the explorer's page and its API, for GET requests that name this host.
class ExplorerServer {
 public:
  /// Takes the port, or for 0 a free one. Throws InputError or SystemError.
  ExplorerServer(const std::string& host, std::uint16_t port);
  ExplorerServer(const ExplorerServer&) = delete;
  ExplorerServer& operator=(const ExplorerServer&) = delete;
  ~ExplorerServer();

  [[nodiscard]] std::string url() const;
  /// Whether only this machine can connect.
  [[nodiscard]] bool loopback() const { return loopback_; }
  /// Answers until the process ends. Throws SystemError if the socket fails.
  [[noreturn]] void run(Api& api);

 private:
  [[nodiscard]] bool answers_for(std::string_view host_header) const;

  std::unique_ptr<httplib::Server> http_;
  std::string host_;
  int port_;
  int socket_ = -1;  ///< The listening socket, which http_ owns.
  bool loopback_ = false;
};

}  // namespace equirun::cli
