// What a server needs for the explorer. Each answer is a JSON object of bounded size, with the fields that
// docs/explorer.md lists. None needs a device, and any threads may ask at once.
#pragma once

#include <equirun/hot_terms.hpp>

#pragma GCC visibility push(default)
namespace equirun::explorer {

/// The index's summary, and the commonest values of its columns.
std::string index_json(const TermIndex& index);

/// For one or more clusters, which took `seconds` to find.
std::string hot_json(const TermIndex& index, std::span<const HotTerms> clusters, double seconds);

/// Each query's matches over time. Throws InputError, as for an index without times.
std::string timeline_json(const TermIndex& index, std::span<const std::string> queries,
                          const PostFilter& filter, const HostContext& context = {});

/// Up to `limit` matches after the first `offset`, with the query's words marked. Throws InputError.
std::string posts_json(const TermIndex& index, const std::string& query, const PostFilter& filter,
                       std::uint64_t offset, std::size_t limit, const HostContext& context = {});

/// The file of the page at a URL's path, such as "/", "/main.js" or "/kit/dom.js", if there is one.
std::optional<std::string_view> page_file(std::string_view path);

}  // namespace equirun::explorer
#pragma GCC visibility pop
