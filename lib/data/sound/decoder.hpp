// From a file or a pipe to one channel of samples.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/diagnostics.hpp"
#include "lib/data/sound/downmix.hpp"
#include "lib/data/sound/input.hpp"
#include "lib/data/sound/wave_header.hpp"

struct sf_private_tag;
struct SF_INFO;

namespace equirun::audio {

/// The file does not start as any kind of recording that we read.
class NotSound : public InputError {
 public:
  using InputError::InputError;
};

/// Everything here throws InputError, naming the file, if that is damaged or holds no sound.
class Decoder {
 public:
  static constexpr std::uint32_t min_rate = 1000;
  static constexpr std::uint32_t max_rate = 768000;

  /// `warnings` must outlive it.
  Decoder(Input input, io::Warnings& warnings);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  [[nodiscard]] std::uint32_t rate() const { return rate_; }

  /// Appends the next samples, with full scale at 1. Returns false once there are no more.
  bool read(std::vector<float>& samples);
  /// The number of samples, found and checked as cheaply as the format allows. Call it instead of read().
  std::uint64_t measure();

 private:
  static constexpr std::uint64_t endless = std::uint64_t{1} << 60;

  /// Opens `bytes` of the input, from `start` on, as a virtual file of libsndfile.
  void open(std::uint64_t start, std::uint64_t bytes, SF_INFO& info);
  bool open_raw_samples(SF_INFO& info);
  [[noreturn]] void reject_unknown();
  std::size_t read_block(float* to);
  void check_samples(std::span<float> samples);
  bool can_read_last_sample();
  void check_density(std::uint64_t samples, std::uint64_t bytes) const;
  void check_end();
  void check_wave_length();
  [[nodiscard]] double seconds(std::uint64_t samples) const { return static_cast<double>(samples) / rate_; }

  Input input_;
  io::Warnings& warnings_;
  std::optional<WaveHeader> wave_;

  struct {
    std::uint64_t start = 0;
    std::int64_t bytes = 0;
    std::int64_t position = 0;
    std::exception_ptr failure;  ///< Kept here, since it cannot pass through C.
  } virtual_file_;
  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;

  std::uint32_t rate_ = 0;
  std::size_t channels_ = 0;
  int format_ = 0;
  std::optional<std::uint64_t> declared_samples_;
  std::uint64_t decoded_ = 0;
  bool ended_ = false;
  std::optional<Downmix> downmix_;
  std::vector<float> interleaved_;
  std::vector<short> shorts_;
};

/// Whether it starts as a recording does, or as a damaged one.
bool is_sound(Input input);

/// Whether a file that starts with `head` is text, in any encoding, or empty.
bool is_text(std::string_view head);

/// Whether the name ends as those of recordings do.
bool has_sound_suffix(std::string_view path);

}  // namespace equirun::audio
