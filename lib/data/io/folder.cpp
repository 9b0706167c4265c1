#include <fnmatch.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "lib/data/io/records.hpp"

namespace equirun::io {
namespace {

namespace fs = std::filesystem;

std::string with_slash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

class Exclusions {
 public:
  Exclusions(const std::string& root, const std::vector<std::string>& globs)
      : prefix_(with_slash(root)), globs_(globs), used_(globs.size()) {}

  bool match(const std::string& relative_path, const std::string& name, bool folder) {
    bool any = false;
    for (std::size_t index = 0; index < globs_.size(); ++index) {
      const std::string& glob = globs_[index];
      const auto matches = [&](std::size_t skipped, const std::string& text) {
        const char* const rest = glob.c_str() + skipped;
        return fnmatch(rest, text.c_str(), 0) == 0 || (folder && fnmatch(rest, (text + '/').c_str(), 0) == 0);
      };
      const std::size_t dot = glob.starts_with("./") ? 2 : 0;
      // Messages and shells give a file's path with the root in front.
      if (matches(dot, relative_path) || matches(dot, name) ||
          (glob.starts_with(prefix_) && matches(prefix_.size(), relative_path)))
        used_[index] = any = true;
    }
    return any;
  }

  void warn_of_unused(Place root, Warnings& warnings) const {
    for (std::size_t index = 0; index < globs_.size(); ++index) {
      if (!used_[index])
        warnings.add(root, fmt::format(OPTION("exclude") " {} matches nothing", excerpt(globs_[index])));
    }
  }

 private:
  std::string prefix_;
  const std::vector<std::string>& globs_;
  std::vector<bool> used_;
};

class FolderReader final : public RecordReader {
 public:
  FolderReader(const std::string& root, std::vector<std::string> files, std::string encoding,
               Warnings& warnings)
      : RecordReader(root),
        decoding_{.encoding = std::move(encoding), .folder_total = &invalid_bytes_},
        warnings_(warnings),
        files_(std::move(files)),
        unread_(files_) {
    columns_ = {"path", "text"};
  }

  bool read(RecordBatch& batch) override {
    constexpr std::size_t files_per_batch = 16;
    batch.files = unread_.first(std::min(unread_.size(), files_per_batch));
    unread_ = unread_.subspan(batch.files.size());
    return !batch.files.empty();
  }

  [[nodiscard]] double share_read() const override {
    return 1 -
           static_cast<double>(unread_.size()) / static_cast<double>(std::max<std::size_t>(files_.size(), 1));
  }

  void parse(RecordBatch& batch) const override {
    batch.clear();
    for (const std::string& file : batch.files) {
      try {
        batch.strings.push_back(TextFile(file, decoding_, warnings_).contents());
      } catch (const NotText&) {
        warnings_.add({file}, "skipped: not text");
        continue;
      }
      const std::string_view name = relative_name(path_, file);
      for (const std::size_t column : selected_)
        batch.fields.push_back(column == 0 ? name : batch.strings.back());
      batch.places.push_back({file});
    }
    const std::size_t parsed = parsed_files_ += batch.files.size();
    if (parsed == files_.size() && invalid_bytes_ > 0)
      warnings_.add({path_},
                    fmt::format("bytes that were replaced, in all its files: {}", invalid_bytes_.load()));
  }

 private:
  mutable std::atomic<std::size_t> parsed_files_ = 0;
  mutable std::atomic<std::uint64_t> invalid_bytes_ = 0;
  Decoding decoding_;
  Warnings& warnings_;
  std::vector<std::string> files_;
  std::span<const std::string> unread_;
};

}  // namespace

std::vector<std::string> list_files(const std::string& root, const std::vector<std::string>& exclude,
                                    Warnings& warnings, Hidden hidden) {
  const std::string prefix = with_slash(root);
  Exclusions exclusions(root, exclude);
  std::vector<std::string> files;
  for (std::vector<std::string> folders{prefix}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
      const std::string name = entry->path().filename();
      const std::string path = folder + name;
      std::error_code broken_link;
      const bool is_folder = entry->is_directory(broken_link);
      if (exclusions.match(path.substr(prefix.size()), name, is_folder)) continue;
      if (name.starts_with('.')) {
        if (hidden == Hidden::warn) warnings.add({path}, "skipped: hidden");
      } else if (entry->is_regular_file(broken_link)) {
        files.push_back(path);
      } else if (!is_folder) {
        warnings.add({path}, "skipped: not a regular file");
      } else if (entry->is_symlink(broken_link)) {
        warnings.add({path}, "skipped: a link to a folder");
      } else {
        folders.push_back(path + '/');
      }
    }
    if (failure) reject_at({folder}, "cannot list: {}", failure.message());
  }
  exclusions.warn_of_unused({root}, warnings);
  std::sort(files.begin(), files.end());
  return files;
}

std::string_view relative_name(std::string_view root, std::string_view file) {
  return file.substr(root.size() + (root.ends_with('/') ? 0 : 1));
}

std::unique_ptr<RecordReader> open_folder(const std::string& root, std::vector<std::string> files,
                                          const std::string& encoding, Warnings& warnings) {
  return std::make_unique<FolderReader>(root, std::move(files), encoding, warnings);
}

bool folder_includes(const std::string& root, const std::vector<std::string>& exclude,
                     const std::string& file) {
  std::error_code failure;
  if (!fs::is_directory(root, failure) || !fs::is_regular_file(file, failure)) return false;
  const fs::path relative = fs::relative(file, root, failure);
  Exclusions exclusions(root, exclude);
  fs::path so_far;
  for (const fs::path& part : relative) {
    so_far /= part;
    if (part == ".." || exclusions.match(so_far, part, so_far != relative)) return false;
  }
  return !failure;
}

}  // namespace equirun::io
