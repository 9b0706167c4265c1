#include "lib/data/store/spill.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <system_error>
#include <utility>

#include "lib/base/diagnostics.hpp"

namespace equirun::store {

void SpillArea::Copies::finish() {
  const std::shared_lock in_place = std::move(in_place_);
  for (const std::function<void()>& copy : std::exchange(copies_, {})) copy();
}

SpillArea::Bytes::~Bytes() {
  if (file_ >= 0) close(file_);
}

void SpillArea::Bytes::append(std::span<const std::byte> bytes, Copies& later) {
  if (!later.in_place_) later.in_place_ = std::shared_lock(area_.moving_);
  if (file_ >= 0) {
    later.copies_.emplace_back([this, bytes, offset = size_] { write_to_file(offset, bytes); });
    size_ += bytes.size();
    return;
  }
  while (!bytes.empty()) {
    const std::size_t used = size_ % piece_bytes;
    if (used == 0) pieces_.emplace_back(piece_bytes);
    // Many arrays stay small, and clearing a huge page for each would take longer than a small index does.
    if (size_ == 0) madvise(pieces_[0].data(), piece_bytes, MADV_NOHUGEPAGE);
    const std::size_t count = std::min(bytes.size(), piece_bytes - used);
    later.copies_.emplace_back(
        [to = &pieces_.back()[used], from = bytes.data(), count] { std::memcpy(to, from, count); });
    size_ += count;
    bytes = bytes.subspan(count);
  }
}

void SpillArea::Bytes::read(std::uint64_t offset, std::span<std::byte> out) const {
  if (file_ >= 0) {
    const auto step = [&](std::size_t done) {
      return pread(file_, &out[done], out.size() - done, static_cast<off_t>(offset + done));
    };
    if (!transfer_all(out.size(), step)) fail("read");
    return;
  }
  while (!out.empty()) {
    const std::size_t count = std::min(out.size(), piece_bytes - offset % piece_bytes);
    std::memcpy(out.data(), &pieces_[offset / piece_bytes][offset % piece_bytes], count);
    offset += count;
    out = out.subspan(count);
  }
}

void SpillArea::Bytes::write_to_file(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const auto step = [&](std::size_t done) {
    return pwrite(file_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  };
  if (!transfer_all(bytes.size(), step)) fail("write");
}

void SpillArea::Bytes::fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw SystemError(
      fmt::format("cannot {} a temporary file in {}: {}; " OPTION("scratch") " names another folder", action,
                  io::printable(area_.folder_), cause));
}

void SpillArea::Bytes::move_to_file() {
  file_ = open_scratch_file(area_.folder_);
  for (std::uint64_t offset = 0; offset < size_; offset += piece_bytes) {
    const PageVector<std::byte> piece = std::move(pieces_[offset / piece_bytes]);
    write_to_file(offset, std::span(piece).first(std::min(piece_bytes, size_ - offset)));
  }
  pieces_.clear();
}

SpillArea::Bytes& SpillArea::add() {
  Bytes& array = arrays_.emplace_back(*this);
  if (on_disk_) array.move_to_file();
  return array;
}

std::uint64_t SpillArea::memory_bytes() const {
  std::uint64_t pieces = 0;
  for (const Bytes& array : arrays_) pieces += array.pieces_.size() + 1;
  return on_disk_ ? 0 : pieces * piece_bytes;
}

void SpillArea::move_to_disk() {
  if (std::exchange(on_disk_, true)) return;
  const std::scoped_lock lock(moving_);
  for (Bytes& array : arrays_) array.move_to_file();
}

}  // namespace equirun::store
