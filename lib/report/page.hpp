// A report as one HTML file that needs no other, and no network.
#pragma once

#include "kernels_cl/embedded.hpp"
#include "lib/report/writer.hpp"

namespace equirun::report {

/// The kit: the template of every report, and the styles and scripts that the reports and the explorer share.
std::span<const EmbeddedFile> page_files();

/// `files` are the report's own: its cards in HTML, its styles and its scripts. The strings of `data` may hold anything.
/// A script starts with a comment, imports from "/kit/NAME.js" or "./NAME.js", and gets `data` as frame.js's `report`.
/// The scripts are joined into one module, so their top-level names must differ, and an import cannot rename with `as`.
Report make_page(std::string_view title, std::span<const EmbeddedFile> files, const Json& data);

/// The last part of an input's path, so that a shared page does not reveal its author's folders.
std::string page_heading(const std::string& input_path);

}  // namespace equirun::report
