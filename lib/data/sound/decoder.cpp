#include "lib/data/sound/decoder.hpp"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "lib/base/ascii.hpp"
#include "lib/data/io/sniff.hpp"
#include "lib/data/io/stream.hpp"

namespace equirun::audio {
namespace {

constexpr std::size_t sniffed_bytes = 4096;
/// Tags may follow the end that a WAV header gives.
constexpr std::uint64_t max_tag_bytes = 1024;

bool has_floats(int format) {
  const int coding = format & SF_FORMAT_SUBMASK;
  return coding == SF_FORMAT_FLOAT || coding == SF_FORMAT_DOUBLE;
}

bool has_raw_samples(int format) {
  const int coding = format & SF_FORMAT_SUBMASK;
  return coding <= SF_FORMAT_DOUBLE || coding == SF_FORMAT_ULAW || coding == SF_FORMAT_ALAW;
}

bool is_container(int format, int container) {
  return (format & SF_FORMAT_TYPEMASK) == container;
}

std::string_view reason_of(SNDFILE* file) {
  std::string_view reason = sf_strerror(file);
  if (reason.starts_with("Error : ")) reason.remove_prefix(8);
  if (reason.ends_with('.')) reason.remove_suffix(1);
  return reason;
}

}  // namespace

bool is_text(std::string_view head) {
  return io::byte_order_mark(head) || io::resembled_utf16(head) ||
         (!io::looks_binary(head) && head.find('\0') == std::string_view::npos && !head.starts_with('\xff'));
}

bool has_sound_suffix(std::string_view path) {
  constexpr std::string_view suffixes =
      ".wav.wave.flac.ogg.oga.opus.mp3.aif.aiff.aifc.au.caf.w64.rf64.sph.m4a.aac.wma.webm.amr.";
  const std::size_t dot = path.rfind('.');
  return dot != std::string_view::npos &&
         suffixes.find(io::to_lower(path.substr(dot)) + '.') != suffixes.npos;
}

bool is_sound(Input input) {
  try {
    io::Warnings ignored;
    const Decoder decoder(std::move(input), ignored);
  } catch (const InputError& error) {
    return dynamic_cast<const NotSound*>(&error) == nullptr;
  }
  return true;
}

Decoder::Decoder(Input input, io::Warnings& warnings)
    : input_(std::move(input)),
      warnings_(warnings),
      wave_(read_wave_header(input_)),
      file_(nullptr, sf_close) {
  // libsndfile would take UTF-16's mark for the start of an MPEG frame.
  if (!wave_ && is_text(input_.head(sniffed_bytes))) reject_unknown();
  SF_INFO info{};
  const bool streamed =
      wave_ && (input_.is_pipe() || !wave_->data_bytes || input_.size() >= wave_->file_bytes + max_tag_bytes);
  if (!streamed || !open_raw_samples(info)) {
    file_.reset();
    input_.spool();  // Other formats seek.
    info = {};
    open(0, input_.size(), info);
  }
  if (info.samplerate < static_cast<int>(min_rate) || info.samplerate > static_cast<int>(max_rate)) {
    io::reject_at({input_.path()}, "has a sample rate of {} Hz; the limits are {} and {}", info.samplerate,
                  min_rate, max_rate);
  }
  rate_ = info.samplerate;
  channels_ = info.channels;
  format_ = info.format;
  if (!input_.is_pipe() && static_cast<std::uint64_t>(info.frames) < endless) declared_samples_ = info.frames;
  check_density(declared_samples_.value_or(0), input_.size());
  if (channels_ > 1) downmix_.emplace(channels_);
}

void Decoder::open(std::uint64_t start, std::uint64_t bytes, SF_INFO& info) {
  static constexpr auto self = [](void* decoder) -> Decoder& { return *static_cast<Decoder*>(decoder); };
  SF_VIRTUAL_IO calls{
      .get_filelen = [](void* decoder) -> sf_count_t { return self(decoder).virtual_file_.bytes; },
      .seek = [](sf_count_t offset, int whence, void* decoder) -> sf_count_t {
        auto& file = self(decoder).virtual_file_;
        const sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file.position : file.bytes;
        if (offset < -from || offset > static_cast<sf_count_t>(endless) - from) return -1;
        return file.position = from + offset;
      },
      .read = [](void* to, sf_count_t count, void* decoder) -> sf_count_t {
        auto& file = self(decoder).virtual_file_;
        const std::size_t wanted = std::max<sf_count_t>(0, std::min(count, file.bytes - file.position));
        try {
          const auto got = static_cast<sf_count_t>(
              self(decoder).input_.read(file.start + file.position, {static_cast<char*>(to), wanted}));
          file.position += got;
          return got;
        } catch (...) {
          file.failure = std::current_exception();
          return 0;
        }
      },
      .tell = [](void* decoder) -> sf_count_t { return self(decoder).virtual_file_.position; }};
  virtual_file_ = {start, static_cast<std::int64_t>(bytes)};

  static std::mutex opening;  // libsndfile keeps the reason for a failure in a global.
  const std::scoped_lock lock(opening);
  file_.reset(sf_open_virtual(&calls, SFM_READ, &info, this));
  if (virtual_file_.failure) std::rethrow_exception(virtual_file_.failure);
  if (file_) return;
  if (sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT && !wave_) reject_unknown();
  io::reject_at({input_.path()}, "is damaged, or coded in a way that cannot be read: {}", reason_of(nullptr));
}

/// Takes only the format from the header, and then reads the samples as a file with no header and no limit.
bool Decoder::open_raw_samples(SF_INFO& info) {
  open(0, wave_->data_start, info);
  if (!has_raw_samples(info.format)) return false;
  info.format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | (info.format & SF_FORMAT_SUBMASK);
  const std::uint64_t rest = input_.is_pipe() ? endless : input_.size() - wave_->data_start;
  open(wave_->data_start, wave_->data_bytes.value_or(rest), info);
  return true;
}

void Decoder::reject_unknown() {
  std::string head(sniffed_bytes, '\0');
  head.resize(input_.read(0, head));
  const std::optional<std::string_view> known = io::known_binary_format(head);
  std::string_view verdict = "is not a recording in WAV, FLAC, Ogg or MP3";
  if (head.empty()) {
    verdict = "is empty";
  } else if (known && known->ends_with("unpack it first")) {
    verdict = *known;
  } else if (io::is_compressed(head) || (known && known->starts_with("is compressed"))) {
    verdict = "is compressed; unpack it first";
  } else if (head.find("ftyp") == 4 || head.starts_with("\x1a\x45\xdf\xa3")) {
    verdict = "is an MP4, M4A or WebM file; convert it to WAV or FLAC first";
  }
  throw NotSound(fmt::format("{}: {}", io::Place{input_.path()}.text(), verdict));
}

std::size_t Decoder::read_block(float* to) {
  if ((format_ & SF_FORMAT_SUBMASK) != SF_FORMAT_PCM_16)
    return sf_readf_float(file_.get(), to, Downmix::block);
  // The commonest coding, which libsndfile would convert one sample at a time.
  shorts_.resize(Downmix::block * channels_);
  const std::size_t count = sf_readf_short(file_.get(), shorts_.data(), Downmix::block);
  for (std::size_t index = 0; index < count * channels_; ++index)
    to[index] = static_cast<float>(shorts_[index]) * 0x1p-15F;
  return count;
}

bool Decoder::read(std::vector<float>& samples) {
  if (ended_) return false;
  const std::size_t filled = samples.size();
  samples.resize(filled + Downmix::block);
  if (downmix_) interleaved_.resize(Downmix::block * channels_);
  float* const to = downmix_ ? interleaved_.data() : &samples[filled];
  const std::size_t count = read_block(to);
  samples.resize(filled + count);
  if (virtual_file_.failure) std::rethrow_exception(virtual_file_.failure);
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
    io::reject_at({input_.path()}, "is damaged or cut short after {:.3f} s: {}", seconds(decoded_ + count),
                  reason_of(file_.get()));
  }
  if ((format_ & SF_FORMAT_SUBMASK) > SF_FORMAT_PCM_U8) check_samples({to, count * channels_});
  if (downmix_ && count > 0) downmix_->mix({to, count * channels_}, std::span(samples).subspan(filled));
  decoded_ += count;
  check_density(decoded_, virtual_file_.position);
  ended_ = count < Downmix::block;
  if (ended_) check_end();
  return count > 0;
}

void Decoder::check_samples(std::span<float> samples) {
  // Within these bounds, the products that make a band energy neither overflow nor become denormal.
  constexpr float least = 0x1p-32F;
  constexpr float most = 0x1p32F;
  constexpr float loud = 16;
  int unusual = 0;
  for (float& sample : samples) {
    unusual |= std::abs(sample) <= loud ? 0 : 1;
    sample = std::abs(sample) < least ? 0 : sample;
  }
  if (unusual == 0) return;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (std::abs(samples[index]) <= most) continue;
    io::reject_at({input_.path()}, "is damaged: the sample at {:.3f} s is {}",
                  seconds(decoded_ + index / channels_), samples[index]);
  }
  warnings_.add({input_.path()}, "has samples far beyond full scale, which is 1; they are taken as they are",
                false);
}

void Decoder::check_density(std::uint64_t samples, std::uint64_t bytes) const {
  // FLAC packs pure silence about 400 samples to a byte, and any real sound far less.
  constexpr std::uint64_t free_samples = std::uint64_t{1} << 25;
  constexpr std::uint64_t max_samples_per_byte = 1024;
  if (samples <= free_samples || samples / max_samples_per_byte <= bytes) return;
  io::reject_at(
      {input_.path()},
      "is damaged or cut short: it claims {:.0f} s in {} bytes, beyond the limit of {} samples a byte",
      seconds(samples), bytes, max_samples_per_byte);
}

void Decoder::check_end() {
  const io::Place place{input_.path()};
  if (decoded_ == 0) io::reject_at(place, "holds no sound");
  if (wave_) return check_wave_length();
  if (is_container(format_, SF_FORMAT_MPEG)) {
    // An MP3 file need not give its length, which is then estimated.
    if (decoded_ + rate_ / 10 < declared_samples_.value_or(0))
      warnings_.add(place, "is shorter than its start suggests, so it may be cut short", false);
    return;
  }
  if (decoded_ < declared_samples_.value_or(0)) {
    io::reject_at(place, "is damaged or cut short: only {:.3f} s of {:.3f} s can be read", seconds(decoded_),
                  seconds(*declared_samples_));
  }
  // An Ogg file that stops within a page has no length. Other truncations show only in libsndfile's log.
  std::array<char, 4096> text{};
  sf_command(file_.get(), SFC_GET_LOG_INFO, text.data(), text.size());
  const std::string_view log = text.data();
  if ((is_container(format_, SF_FORMAT_OGG) && !declared_samples_) || log.find("end-of-stream") != log.npos ||
      log.find("(should be") != log.npos)
    warnings_.add(place, "does not end as it should, so it may be cut short", false);
}

void Decoder::check_wave_length() {
  if (!wave_->data_bytes) return;
  const auto reaches = [&](std::uint64_t bytes) {
    char last = 0;
    return input_.is_pipe() ? input_.read(bytes - 1, {&last, 1}) == 1 : input_.size() >= bytes;
  };
  if (!reaches(wave_->data_start + *wave_->data_bytes)) {
    warnings_.add({input_.path()}, "is cut short; the sound that is there was read", false);
  } else if (reaches(wave_->file_bytes + max_tag_bytes)) {
    warnings_.add({input_.path()}, "goes on beyond the length in its header; the rest was not read", false);
  }
}

bool Decoder::can_read_last_sample() {
  if (declared_samples_.value_or(0) == 0) return false;
  // libsndfile takes these lengths from the file's size or its end.
  if (!is_container(format_, SF_FORMAT_FLAC) && !is_container(format_, SF_FORMAT_MPEG)) return true;
  interleaved_.resize(channels_);
  return sf_seek(file_.get(), static_cast<sf_count_t>(*declared_samples_) - 1, SEEK_SET) >= 0 &&
         sf_readf_float(file_.get(), interleaved_.data(), 1) == 1;
}

std::uint64_t Decoder::measure() {
  if (!has_floats(format_) && can_read_last_sample()) {
    decoded_ = *declared_samples_;
    check_end();
    return decoded_;
  }
  if (!wave_) {  // A seek that fails leaves the library in no state to go on.
    SF_INFO info{};
    open(0, input_.size(), info);
  }
  for (std::vector<float> samples; read(samples);) samples.clear();
  return decoded_;
}

}  // namespace equirun::audio
