#include <algorithm>
#include <equirun/term_index.hpp>

#include "lib/data/store/output_file.hpp"
#include "lib/workloads/terms/index/stored_index.hpp"

namespace equirun {

struct TermIndex::State : terms::StoredIndex {
  State(const std::string& path, unsigned threads) : StoredIndex(path, {.threads = threads}), whole(path) {}

  store::MappedFile whole;  ///< For save().
};

TermIndex::TermIndex(const std::string& path, unsigned threads)
    : state_(std::make_shared<const State>(path, threads)) {}

const IndexSummary& TermIndex::summary() const {
  return state_->summary;
}

const terms::IndexData& TermIndex::data() const {
  return state_->data;
}

std::string TermIndex::format_time(std::int64_t time) const {
  return data().zone.format(time);
}

void TermIndex::save(const std::string& path) const {
  store::OutputFile output(path);
  output.write(state_->whole.bytes());
  output.commit();
}

Post TermIndex::post(std::uint64_t index) const {
  require(index < summary().posts, "there is no post {}; the index has {}, counted from 0", index,
          summary().posts);
  const terms::IndexData& stored = data();
  const std::uint64_t removed_before = stored.duplicates.visit([&](auto places) -> std::uint64_t {
    return std::upper_bound(places.begin(), places.end(), index) - places.begin();
  });
  Post post{.id = stored.ids.size() > 0 ? std::string(stored.ids[index])
                                        : std::to_string(index + removed_before + 1),
            .text = std::string(stored.texts[index])};
  if (const std::int64_t time = state_->time(index); time != io::no_time) post.time = time;
  for (const terms::StoredColumn& column : stored.columns)
    post.columns.emplace_back(column.values[column.codes[index]]);
  return post;
}

}  // namespace equirun
