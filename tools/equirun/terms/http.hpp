// A narrow face on cpp-httplib: GET requests of bounded size and duration, for this host alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tools/equirun/cli/console.hpp"

namespace equirun::cli {

struct Reply {
  int status = 200;
  std::string type;
  std::string body;

  static Reply json(const Json& object, int status = 200);
  static Reply error(int status, std::string_view message);
};

class HttpServer {
 public:
  /// `parameters` is what follows the question mark, still encoded. Many threads call it at once.
  using Handler = std::function<Reply(std::string_view path, std::string_view parameters)>;

  /// Takes the port, or for 0 a free one. Throws InputError or SystemError.
  HttpServer(const std::string& host, std::uint16_t port);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  [[nodiscard]] std::string url() const;
  /// Whether only this machine can connect.
  [[nodiscard]] bool loopback() const;
  /// Answers until the process ends. Throws SystemError if the socket fails.
  [[noreturn]] void run(const Handler& handler);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace equirun::cli
