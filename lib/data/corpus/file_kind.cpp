#include "lib/data/corpus/file_kind.hpp"

#include <algorithm>
#include <utility>

#include "lib/base/parallel.hpp"
#include "lib/data/image/image_format.hpp"

namespace equirun::corpus {
namespace {

/// Spares a large folder of text a second opening of every file. The samples are scattered, since a regular step
/// could fall on nothing but the captions between images.
bool sample_has_image(const std::vector<std::string>& files) {
  constexpr std::size_t samples = 256;
  constexpr std::uint64_t prime = 2'654'435'761;
  for (std::size_t sample = 0; sample < std::min(samples, files.size()); ++sample) {
    if (io::image_format_of_file(files[sample * prime % files.size()])) return true;
  }
  return false;
}

}  // namespace

FileKind keep_one_kind(std::vector<std::string>& files, const std::string& folder, const ReadOptions& options,
                       unsigned threads, io::Warnings& warnings) {
  const bool detect = options.format == "auto";
  if (detect && !sample_has_image(files)) return FileKind::text;

  std::vector<FileKind> kinds(files.size());
  parallel_for_each(files.size(), threads, [&](std::size_t index) {
    kinds[index] = io::image_format_of_file(files[index]) ? FileKind::image : FileKind::text;
  });
  const auto images = static_cast<std::size_t>(std::ranges::count(kinds, FileKind::image));
  if (detect && 2 * images == files.size())
    io::reject_at({folder}, "has as many images as other files; give " OPTION("format=images") " or " OPTION(
                                "format=text"));
  const bool as_images = detect ? 2 * images > files.size() : options.format == "images";
  if (as_images && images == 0) io::reject_at({folder}, "the corpus is empty: it has no image");

  const FileKind kept = as_images ? FileKind::image : FileKind::text;
  std::string skipped = as_images ? "skipped: not an image" : "skipped: an image";
  if (detect)
    skipped += as_images ? ", as most files are"
                         : " among text; " OPTION("format=images") " reads the images instead";
  std::size_t index = 0;
  for (std::string& file : std::exchange(files, {})) {
    if (kinds[index++] == kept) {
      files.push_back(std::move(file));
    } else {
      warnings.add({file}, skipped);
    }
  }
  return kept;
}

}  // namespace equirun::corpus
