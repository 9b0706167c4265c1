#include <equirun/hot_terms.hpp>
#include <mutex>

#include "lib/bindings/python/bindings.hpp"
#include "lib/data/store/mapped_file.hpp"
#include "lib/data/store/output_file.hpp"
#include "lib/workloads/terms/index/build.hpp"
#include "runtime/core/fork.hpp"

namespace equirun::python {

namespace {

/// It maps its file a second time to save it, since the file may be gone or replaced by then.
struct Index {
  static Index load(const std::string& path) {
    return {TermIndex(path), std::make_shared<store::MappedFile>(path)};
  }

  static void save(const Index& index, const std::string& path) {
    store::OutputFile output(path);
    output.write(index.file->bytes());
    output.commit();
  }

  TermIndex posts;
  std::shared_ptr<const store::MappedFile> file;
};

using Columns = std::vector<std::pair<std::string, std::vector<std::string>>>;

void write_posts(Job& job, const std::optional<Path>& earlier, const Path& source, const Columns& columns,
                 const Path& output, IndexOptions options) {
  options.reading.threads = job.where.threads;
  options.reading.warn = job.warn();
  terms::PostsOrigin origin{source};
  for (const auto& [name, values] : columns) origin.held.push_back({name, values});
  job.run([&] { terms::index_posts(earlier, origin, output, options); });
}

/// Keeps an index's posts on a device of its own. Threads take turns.
class Search {
 public:
  Search(Job& job, const Index& index, const ReadOptions& words) {
    const SearchOptions options{
        words.stop_words, words.extra_stop_words, words.min_df, words.max_df, true, job.where.threads,
        job.warn()};
    job.run([&] { state_ = std::make_unique<State>(job.where, index.posts, options); });
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    if (detail::is_forked()) static_cast<void>(state_.release());  // Giving it to the driver would hang.
  }

  HotTerms hot(Job& job, const std::string& query, HotOptions options, const std::string& from,
               const std::string& to, const std::map<std::string, std::vector<std::string>>& where) {
    return job.run([&] {
      if (state_->lease.team() != nullptr) require_usable_drivers();
      options.filter = parse_post_filter(state_->index, from, to, {});
      for (const auto& [column, values] : where) options.filter.where.push_back({column, values});
      const std::scoped_lock lock(state_->mutex);
      HotTerms found = state_->search.hot(query, options);
      job.warnings = found.warnings;
      state_->lease.move_warnings(job.warnings);
      return found;
    });
  }

 private:
  struct State {
    State(const Where& where, TermIndex posts, const SearchOptions& options)
        : lease(where),
          index(std::move(posts)),
          search(lease.team() != nullptr ? TermSearch(*lease.team(), index, options)
                                         : TermSearch(index, options)) {}

    Lease lease;
    TermIndex index;
    TermSearch search;
    std::mutex mutex;
  };

  std::unique_ptr<State> state_;
};

void bind_index(nb::module_& module) {
  nb::class_<IndexOptions>(module, "IndexOptions")
      .def(nb::init<>())
      .def_rw("reading", &IndexOptions::reading)
      .def_rw("time_column", &IndexOptions::time_column)
      .def_rw("timezone", &IndexOptions::timezone)
      .def_rw("dictionary", &IndexOptions::dictionary)
      .def_rw("deduplicate", &IndexOptions::deduplicate);
  nb::class_<Index> index_class(module, "Index");
  bind_files(index_class, Index::load, Index::save);
  index_class
      .def_static("write", write_posts, "job"_a, "earlier"_a.none(), "source"_a, "columns"_a, "output"_a,
                  "options"_a)
      .def(
          "post",
          [](const Index& index, std::uint64_t number) {
            Post post = index.posts.post(number);
            return std::tuple(std::move(post.id), std::move(post.text), post.time, std::move(post.columns));
          },
          "number"_a)
      .def_prop_ro("posts", [](const Index& index) { return index.posts.summary().posts; })
      .def_prop_ro("digest", [](const Index& index) { return index.posts.summary().digest; })
      .def_prop_ro("columns", [](const Index& index) { return index.posts.summary().columns; })
      .def_prop_ro("sources",
                   [](const Index& index) {
                     const IndexSummary& summary = index.posts.summary();
                     return std::tuple(summary.text_column, summary.id_column, summary.time_column);
                   })
      .def_prop_ro("timezone", [](const Index& index) { return index.posts.summary().timezone; })
      .def_prop_ro("deduplicated", [](const Index& index) { return index.posts.summary().deduplicated; });
}

}  // namespace

void bind_terms(nb::module_& module) {
  bind_index(module);
  nb::class_<HotOptions>(module, "HotOptions")
      .def(
          "__init__",
          [](HotOptions* options, std::string_view rank, std::uint32_t top, double min_share,
             std::uint32_t examples, bool phrases) {
            new (options) HotOptions{.rank = parse_term_rank(rank),
                                     .top = top,
                                     .min_share = min_share,
                                     .examples = examples,
                                     .phrases = phrases};
          },
          "rank"_a, "top"_a, "min_share"_a, "examples"_a, "phrases"_a);
  nb::class_<HotTerm>(module, "HotTerm")
      .def_ro("term", &HotTerm::term)
      .def_ro("documents", &HotTerm::documents)
      .def_ro("count", &HotTerm::count)
      .def_ro("share", &HotTerm::share)
      .def_ro("score", &HotTerm::score)
      .def_ro("examples", &HotTerm::examples);
  nb::class_<HotTerms>(module, "Cluster")
      .def_ro("matches", &HotTerms::matches)
      .def_ro("terms", &HotTerms::terms)
      .def_prop_ro("digest", [](const HotTerms& cluster) {
        return clusters_digest({&cluster, 1});
      });
  nb::class_<Search>(module, "Search")
      .def(nb::init<Job&, const Index&, const ReadOptions&>(), "job"_a, "index"_a, "words"_a)
      .def("hot", &Search::hot, "job"_a, "query"_a, "options"_a, "start"_a, "end"_a, "where"_a);
}

}  // namespace equirun::python
