#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>
#include <utility>

#include "lib/base/diagnostics.hpp"
#include "lib/data/io/expansion.hpp"
#include "lib/data/io/stream.hpp"

namespace equirun::io {
namespace {

bool is_gzip(std::string_view head) {
  return head.starts_with("\x1f\x8b");
}

bool is_zstd(std::string_view head) {
  // pzstd starts with a skippable frame, whose magic number has four free bits.
  const bool skippable = head.size() >= 4 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18";
  return skippable || head.starts_with("\x28\xb5\x2f\xfd");
}

/// The base of the decompressors. It enforces the limit on expansion.
class Unpacker : public Stream {
 public:
  [[nodiscard]] double share_read() const final { return source_->share_read(); }

 protected:
  Unpacker(std::unique_ptr<Stream> source, std::string path)
      : source_(std::move(source)), path_(std::move(path)) {}

  /// As refill.
  virtual bool unpack(std::string& buffer) = 0;

  void consume(std::size_t size) {
    source_->skip(size);
    packed_bytes_ += size;
  }

  std::unique_ptr<Stream> source_;
  std::string path_;

 private:
  bool refill(std::string& buffer) final {
    // A stretch that expands too much is unpacked to its end at once, so that a bomb is refused before the slower
    // parser has gone through it.
    constexpr std::uint64_t long_stretch_bytes = 1 << 20;
    bool more = true;
    do {
      const std::size_t start = buffer.size();
      more = unpack(buffer);
      unpacked_bytes_ += buffer.size() - start;
      if (unpacked_bytes_ <= max_expansion * packed_bytes_) packed_bytes_ = unpacked_bytes_ = 0;
      if (expands_too_far(packed_bytes_, unpacked_bytes_)) reject_expansion(path_, "unpack it first");
    } while (more && unpacked_bytes_ > long_stretch_bytes);
    return more;
  }

  // The sizes of the current stretch that expands by more than max_expansion.
  std::uint64_t packed_bytes_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
};

class GzipStream final : public Unpacker {
 public:
  GzipStream(std::unique_ptr<Stream> source, std::string path)
      : Unpacker(std::move(source), std::move(path)) {
    isal_inflate_init(&state_);
    start_member();
  }

 private:
  bool unpack(std::string& buffer) override {
    if (state_.block_state == ISAL_BLOCK_FINISH && !start_member()) return false;
    // A decoder that filled its output may hold more, which should not wait for a pipe.
    if (!output_full_ && source_->peek_some().empty()) cut_short();
    buffer.resize(buffer.size() + piece_bytes);
    state_.next_out = reinterpret_cast<std::uint8_t*>(&buffer[buffer.size() - piece_bytes]);
    state_.avail_out = piece_bytes;
    const int status = feed(source_->at_hand(), isal_inflate);
    buffer.resize(buffer.size() - state_.avail_out);
    if (status != ISAL_DECOMP_OK) reject_at({path_}, "the gzip data is damaged");
    output_full_ = state_.avail_out == 0;
    return true;
  }

  bool start_member() {
    // Tape and block devices pad with zeros, which gzip itself accepts.
    while (source_->peek(1) == std::string_view("\0", 1)) source_->skip(1);
    if (source_->peek(1).empty()) return false;
    if (!is_gzip(source_->peek(2))) reject_at({path_}, "other bytes follow the end of the gzip data");

    isal_inflate_reset(&state_);
    // isal_inflate loses its place in a header that spans two inputs, so it is shown only what follows.
    isal_gzip_header header{};
    int status = ISAL_END_INPUT;
    while (status == ISAL_END_INPUT) {
      if (source_->peek_some().empty()) cut_short();
      status = feed(source_->peek_some(), [&](auto* state) { return isal_read_gzip_header(state, &header); });
    }
    if (status != ISAL_DECOMP_OK) reject_at({path_}, "the gzip header is damaged");
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    output_full_ = false;
    return true;
  }

  template <class Step>
  int feed(std::string_view input, Step step) {
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = static_cast<std::uint32_t>(input.size());
    const int status = step(&state_);
    consume(input.size() - state_.avail_in);
    return status;
  }

  [[noreturn]] void cut_short() const {
    reject_at({path_}, "the gzip data ends early; the file is truncated");
  }

  inflate_state state_{};
  bool output_full_ = false;
};

class ZstdStream final : public Unpacker {
 public:
  ZstdStream(std::unique_ptr<Stream> source, std::string path)
      : Unpacker(std::move(source), std::move(path)) {
    if (!context_) throw std::bad_alloc();
    // Large public dumps are made with --long=31, which the default limit refuses.
    const int widest = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, widest);
  }

 private:
  bool unpack(std::string& buffer) override {
    if (!output_full_ && source_->peek_some().empty()) {
      if (in_frame_) reject_at({path_}, "the zstd data ends early; the file is truncated");
      return false;
    }
    const std::string_view input = source_->at_hand();
    buffer.resize(buffer.size() + piece_bytes);
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{buffer.data(), buffer.size(), buffer.size() - piece_bytes};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    const ZSTD_ErrorCode error = ZSTD_getErrorCode(status);
    if (error == ZSTD_error_frameParameter_windowTooLarge || error == ZSTD_error_memory_allocation)
      reject_at({path_},
                "its zstd window is larger than the limit of 2 GiB, or than the memory that is left");
    if (ZSTD_isError(status)) reject_at({path_}, "the zstd data is damaged ({})", ZSTD_getErrorName(status));
    buffer.resize(out.pos);
    consume(in.pos);
    in_frame_ = status != 0;
    output_full_ = in_frame_ && out.pos == out.size;
    return true;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool in_frame_ = false;
  bool output_full_ = false;
};

}  // namespace

bool is_compressed(std::string_view head) {
  return is_gzip(head) || is_zstd(head);
}

std::unique_ptr<Stream> open_decompressed(const std::string& path, Buffering buffering) {
  std::unique_ptr<Stream> file = open_file(path, buffering);
  const std::string_view head = file->peek_lines(4, 1);
  if (is_gzip(head)) return std::make_unique<GzipStream>(std::move(file), path);
  if (is_zstd(head)) return std::make_unique<ZstdStream>(std::move(file), path);
  return file;
}

}  // namespace equirun::io
