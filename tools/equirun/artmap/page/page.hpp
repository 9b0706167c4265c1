#pragma once

#include <string>
#include <string_view>

namespace equirun::cli {

/// Writes the report of a fit as one HTML file that needs no other, and no network.
/// `json` must be valid JSON in UTF-8, with the fields that report.js lists; its strings may hold anything.
/// The same `json` gives the same bytes. Throws as store::OutputFile does.
void write_artmap_page(const std::string& path, std::string_view json);

}  // namespace equirun::cli
