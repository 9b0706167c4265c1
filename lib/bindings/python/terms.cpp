#include <equirun/hot_terms.hpp>
#include <mutex>

#include "lib/bindings/python/bindings.hpp"
#include "runtime/core/fork.hpp"

namespace equirun::python {

namespace {

using NamedColumns = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// The posts are at `source`, or without one in `columns`.
void write_posts(Job& job, const std::optional<Path>& earlier, const std::optional<Path>& source,
                 NamedColumns columns, const Path& output, const IndexOptions& options) {
  std::vector<PostColumn> table;
  for (auto& [name, values] : columns) table.push_back({std::move(name), std::move(values)});
  const auto write = [&](const auto& posts) {
    return earlier ? update_term_index(*earlier, posts, output, options, job.where.host)
                   : build_term_index(posts, output, options, job.where.host);
  };
  job.run([&] { return source ? write(source->string()) : write(table); });
}

/// Keeps an index's posts on a device of its own. Threads take turns.
class Search {
 public:
  Search(Job& job, const TermIndex& index, const SearchOptions& options) : caller_(&job.where.host) {
    // The search outlives this job, so it reports to whichever job is calling.
    HostContext host = job.where.host;
    host.stop = {};
    host.warn = [this](const Message& line) { caller_->warn(line); };
    host.progress = [this](const Progress& progress) { caller_->progress(progress); };
    job.run([&] { state_ = std::make_unique<State>(job.where, host, index, options); });
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    if (detail::is_forked()) static_cast<void>(state_.release());  // Giving it to the driver would hang.
  }

  std::vector<HotTerms> clusters(Job& job, const PostSelection& posts, NamedColumns where,
                                 HotOptions options) {
    return job.run([&] {
      if (state_->lease.team() != nullptr) require_usable_drivers();
      options.filter = parse_post_filter(state_->index, posts.from, posts.to, {});
      for (auto& [column, values] : where) options.filter.where.push_back({column, std::move(values)});
      const std::scoped_lock lock(state_->mutex);
      caller_ = &job.where.host;
      return job.with(state_->lease, [&] { return state_->search.clusters(posts.query, options); });
    });
  }

 private:
  struct State {
    State(const ContextOptions& where, const HostContext& host, TermIndex posts, const SearchOptions& options)
        : lease(where), index(std::move(posts)), search(Context(lease.team(), host), index, options) {}

    Lease lease;
    TermIndex index;
    TermSearch search;
    std::mutex mutex;
  };

  const HostContext* caller_;
  std::unique_ptr<State> state_;
};

void bind_index(nb::module_& module) {
  bind_options<IndexOptions>(module, "IndexOptions");
  nb::class_<TermIndex> index_class(module, "Index");
  bind_files(
      index_class, [](const std::string& path) { return TermIndex(path); },
      [](const TermIndex& index, const std::string& path) { index.save(path); });
  index_class
      .def_static("write", write_posts, "job"_a, "earlier"_a.none(), "source"_a.none(), "columns"_a,
                  "output"_a, "options"_a)
      .def(
          "post",
          [](const TermIndex& index, std::uint64_t number) {
            Post post = index.post(number);
            return std::tuple(std::move(post.id), std::move(post.text), post.time, std::move(post.columns));
          },
          "number"_a)
      .def("format_time", &TermIndex::format_time, "time"_a)
      .def("describe", [](const TermIndex& index) { return describe(index.summary()); })
      .def_prop_ro("posts", [](const TermIndex& index) { return index.summary().posts; })
      .def_prop_ro("digest", [](const TermIndex& index) { return index.summary().digest; })
      .def_prop_ro("columns", [](const TermIndex& index) { return index.summary().columns; })
      .def_prop_ro("settings", [](const TermIndex& index) {
        const IndexSummary& made = index.summary();
        return std::tuple(made.text_column, made.id_column, made.time_column, made.timezone,
                          made.deduplicated);
      });
}

void bind_clusters(nb::module_& module) {
  nb::class_<HotTerms>(module, "Cluster")
      .def_ro("query", &HotTerms::query)
      .def_ro("matches", &HotTerms::matches)
      .def_prop_ro("terms",
                   [](const HotTerms& cluster) {
                     // In the order of Python's Term.
                     std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t, double, double,
                                            std::vector<std::uint64_t>, std::uint64_t, bool>>
                         rows;
                     rows.reserve(cluster.terms.size());
                     for (const HotTerm& each : cluster.terms) {
                       rows.emplace_back(each.term, each.documents, each.count, each.share, each.score,
                                         each.examples, each.baseline_documents, each.in_query);
                     }
                     return rows;
                   })
      .def_prop_ro("periods", [](const HotTerms& cluster) {
        const auto& periods = cluster.periods;
        return periods ? std::optional(std::tuple(periods->previous_from, periods->from, periods->to,
                                                  periods->previous_matches))
                       : std::nullopt;
      });
  nb::class_<ClusterLink>(module, "ClusterLink")
      .def_ro("first", &ClusterLink::first)
      .def_ro("second", &ClusterLink::second)
      .def_ro("term", &ClusterLink::term)
      .def_ro("query", &ClusterLink::query);
  module.def(
      "link_clusters", [](const std::vector<HotTerms>& clusters) { return link_clusters(clusters); },
      "clusters"_a);
  module.def(
      "clusters_digest", [](const std::vector<HotTerms>& clusters) { return clusters_digest(clusters); },
      "clusters"_a);
}

}  // namespace

void bind_terms(nb::module_& module) {
  bind_index(module);
  bind_clusters(module);
  bind_options<SearchOptions>(module, "SearchOptions");
  bind_options<PostSelection>(module, "PostSelection");
  bind_options<HotOptions>(module, "HotOptions");
  nb::class_<Search>(module, "Search")
      .def(nb::init<Job&, const TermIndex&, const SearchOptions&>(), "job"_a, "index"_a, "options"_a)
      .def("clusters", &Search::clusters, "job"_a, "posts"_a, "where"_a, "options"_a);
}

}  // namespace equirun::python
