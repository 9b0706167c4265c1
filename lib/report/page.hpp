// A report as one HTML file that needs no other, and no network.
#pragma once

#include "kernels_cl/embedded.hpp"
#include "lib/report/writer.hpp"

namespace equirun::report {

/// The frame of every page, with the styles and scripts that they share.
std::span<const EmbeddedFile> page_files();

/// `files` are the report's own: the cards in HTML, styles, and scripts. The scripts join the shared ones in one
/// module, with main.js last, and find `data` as `report`; its strings may hold anything.
Report make_page(std::string_view title, std::span<const EmbeddedFile> files, const Json& data);

/// The last part of an input's path, so that a page which is passed on gives no folders away.
std::string page_heading(const std::string& input_path);

}  // namespace equirun::report
