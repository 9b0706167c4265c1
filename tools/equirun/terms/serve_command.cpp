#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/diagnostics.hpp"
#include "lib/compute/distributed/choice.hpp"
#include "tools/equirun/cli/interrupt.hpp"
#include "tools/equirun/cli/workload_command.hpp"
#include "tools/equirun/terms/api.hpp"
#include "tools/equirun/terms/search_flags.hpp"

namespace equirun::cli {

namespace {

/// Kernels are compiled on first use, so this asks one question of each kind.
void warm_up(TermSearch& search) {
  const HotTerms all = search.hot("", {.phrases = true});
  const std::string query = all.terms.empty() ? "" : narrow_query({}, all.terms.back().term);
  for (const TermMethod method : {TermMethod::count, TermMethod::sort}) {
    for (const TermRank rank : {TermRank::documents, TermRank::significance})
      static_cast<void>(search.hot(query, {.rank = rank, .method = method}));
  }
}

class ServeCommand : public Command {
 public:
  void declare(Flags parent, const std::function<void()>& chosen) override {
    Flags flags = parent.command("serve", "Explore an index in the browser, or through a JSON API",
                                 "equirun terms serve posts.index --port 8080", chosen);
    flags.text("INDEX", "", "A file from 'terms index'", path_);
    Flags server = flags.section("Server");
    server.number("--port", fmt::format("0 picks a free one (default: {})", port_), port_);
    server.text("--host", "ADDRESS",
                fmt::format("Where to listen; whoever reaches it can read the posts (default: {})", host_),
                host_);
    add_search_flags(flags, words_);
    add_device_flags(flags, device_, console_, "$EQUIRUN_DEVICE, or auto; 'reference' is plain C++");
    add_split_flag(flags, device_);
  }

  ExitStatus run() override {
    const Target target = find_target(device_);
    const TermIndex index(path_, device_.options.threads);
    HttpServer server(host_, port_);
    if (!server.loopback())
      console_.warn("there is no authentication: whoever can reach this address can read every post");

    std::optional<Team> team;
    if (!target.empty())
      team.emplace(team::open_chosen(target, selector_of(device_), device_.options, {}), Ranks(),
                   device_.split);
    handle_interrupts();  // A driver's compiler may have put in its own handler.
    const SearchOptions options = search_options(words_, device_, console_, true);
    TermSearch search = team ? TermSearch(*team, index, options) : TermSearch(index, options);
    std::vector<DeviceReport> where;
    if (team) {
      warm_up(search);
      where = report_devices(*team);
      std::erase_if(
          where, [](const DeviceReport& device) { return device.member.share == 0 && device.member.speed; });
    }
    const bool resident = search.resident();
    Api api(index, std::move(search),
            {{"name", std::filesystem::path(path_).filename().string()},
             {"device", {{"id", device_ids(where)}, {"name", device_names(where)}}},
             {"resident", resident}},
            device_.options.threads);
    fmt::print("Index   {}, {} posts\n", io::printable(path_), grouped(index.summary().posts));
    fmt::print("Device  {} ({}){}\n", device_ids(where), device_names(where),
               resident ? ", with the index resident"
               : team   ? ", with the index not resident: each query sends its matches"
                        : "");
    fmt::print("Open    {}\n", server.url());
    std::fflush(stdout);
    server.run(
        [&](std::string_view path, std::string_view parameters) { return api.answer(path, parameters); });
  }

 private:
  std::string path_;
  std::string host_ = "127.0.0.1";
  std::uint16_t port_ = 8750;
  ReadOptions words_;
  Console console_;
  DeviceChoice device_;
};

}  // namespace

std::unique_ptr<Command> terms_serve_command() {
  return std::make_unique<ServeCommand>();
}

}  // namespace equirun::cli
