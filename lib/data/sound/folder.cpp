#include <algorithm>
#include <set>

#include "lib/data/io/records.hpp"
#include "lib/data/sound/decoder.hpp"
#include "lib/data/sound/forms.hpp"

namespace equirun::audio {
namespace {

bool has_text_suffix(const std::string& path) {
  return path.ends_with(".txt") || path.ends_with(".TXT");
}

class SoundFolder {
 public:
  SoundFolder(const std::string& root, SetBuilder& set)
      : root_(root), prefix_(root.ends_with('/') ? root : root + '/'), set_(set) {
    for (std::string& path : io::list_files(root, {}, set.warnings, io::Hidden::skip_silently)) {
      // A file with a sound suffix counts in any case, so that damage to it is reported.
      const bool sound = has_sound_suffix(path) || is_sound(Input(path));
      (sound ? recordings_ : others_).push_back(std::move(path));
    }
  }

  void read() {
    if (recordings_.empty()) reject_empty();
    const std::string& format = set_.options.format;
    const std::vector<std::string> labels = find_label_files();
    const auto in_folder = [&](const std::string& path) {
      return name_of(path).find('/') != std::string::npos;
    };
    if (format == "audacity" || !used_.empty()) {
      add_tracks(labels);
    } else if (format == "folders" ||
               (format != "audio" && std::any_of(recordings_.begin(), recordings_.end(), in_folder))) {
      add_words();
    } else {
      for (const std::string& path : recordings_) set_.add_whole(path, name_of(path), {});
    }
    for (const std::string& path : others_) {
      if (used_.contains(path)) continue;
      const bool list = path.ends_with(".csv") || path.ends_with(".tsv");
      set_.warnings.add({path}, list
                                    ? "skipped: not a recording; to use a list, name it instead of its folder"
                                    : "skipped: neither a recording nor the labels of one");
    }
  }

 private:
  [[nodiscard]] std::string name_of(const std::string& path) const { return path.substr(prefix_.size()); }

  [[noreturn]] void reject_empty() const {
    if (others_.empty()) io::reject_at({root_}, "holds no recordings");
    io::reject_at({root_}, "holds no recordings, only {}; an archive must be unpacked first",
                  io::excerpt_list(others_.size(), 3, [&](std::size_t index) {
                    return std::string_view(others_[index]).substr(prefix_.size());
                  }));
  }

  /// One for each recording, perhaps empty.
  std::vector<std::string> find_label_files() {
    std::vector<std::string> labels(recordings_.size());
    if (set_.options.format == "folders" || set_.options.format == "audio" ||
        std::none_of(others_.begin(), others_.end(), has_text_suffix))
      return labels;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      labels[index] = labels_beside(recordings_[index], set_);
      if (!labels[index].empty()) used_.insert(labels[index]);
    }
    return labels;
  }

  void add_tracks(const std::vector<std::string>& labels) {
    if (used_.empty())
      io::reject_at({root_}, "has no label file beside any recording, such as take.txt for take.wav");
    for (std::size_t index = 0; index < labels.size(); ++index) {
      const std::string& path = recordings_[index];
      if (labels[index].empty()) {
        // It may be full of words that nobody has labelled yet, and so is no background.
        set_.warnings.add({path}, "skipped: it has no label file; an empty one would make it background");
        continue;
      }
      io::TextFile file(labels[index], {set_.options.encoding}, set_.warnings);
      read_label_track(file, path, name_of(path), set_);
    }
  }

  void add_words() {
    bool any = false;
    for (const std::string& path : recordings_) {
      const std::string name = name_of(path);
      const std::size_t slash = name.find('/');
      if (slash == std::string::npos) {
        set_.warnings.add({path}, "skipped: it is in no word's folder");
        continue;
      }
      const std::string word = name.substr(0, slash);
      if (name.rfind('/') != slash)
        set_.warnings.add({prefix_ + word}, "has folders of its own, which are all taken as this one word",
                          false);
      const bool background = word == "_background_" || word == "_background_noise_";
      set_.add_whole(path, name, background ? "" : word);
      any = true;
    }
    if (!any) io::reject_at({root_}, "has no folder for any word");
  }

  std::string root_;
  std::string prefix_;
  SetBuilder& set_;
  std::vector<std::string> recordings_;
  std::vector<std::string> others_;
  std::set<std::string> used_;  ///< Those of the others that are label files.
};

}  // namespace

void read_folder(const std::string& root, SetBuilder& set) {
  SoundFolder(root, set).read();
}

}  // namespace equirun::audio
