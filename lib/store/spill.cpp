#include "lib/store/spill.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace equirun::store {

void SpillArea::Bytes::append(std::span<const std::byte> bytes) {
  if (file_) return file_->write_at(std::exchange(size_, size_ + bytes.size()), bytes);
  while (!bytes.empty()) {
    const std::size_t used = size_ % piece_bytes;
    if (used == 0) pieces_.emplace_back(piece_bytes);
    const std::size_t count = std::min(bytes.size(), piece_bytes - used);
    std::memcpy(&pieces_.back()[used], bytes.data(), count);
    size_ += count;
    bytes = bytes.subspan(count);
  }
}

void SpillArea::Bytes::read(std::uint64_t offset, std::span<std::byte> out) const {
  if (file_) return file_->read_at(offset, out);
  while (!out.empty()) {
    const std::size_t count = std::min(out.size(), piece_bytes - offset % piece_bytes);
    std::memcpy(out.data(), &pieces_[offset / piece_bytes][offset % piece_bytes], count);
    offset += count;
    out = out.subspan(count);
  }
}

void SpillArea::Bytes::move_beside(const std::string& path) {
  file_.emplace(path).remove_name();
  for (std::uint64_t offset = 0; offset < size_; offset += piece_bytes) {
    const PageVector<std::byte> piece = std::move(pieces_[offset / piece_bytes]);
    file_->write_at(offset, std::span(piece).first(std::min(piece_bytes, size_ - offset)));
  }
  pieces_.clear();
}

SpillArea::Bytes& SpillArea::add() {
  Bytes& array = arrays_.emplace_back();
  if (on_disk_) array.move_beside(beside_);
  return array;
}

std::uint64_t SpillArea::memory_bytes() const {
  std::uint64_t pieces = 0;
  for (const Bytes& array : arrays_) pieces += array.pieces_.size() + 1;
  return on_disk_ ? 0 : pieces * piece_bytes;
}

void SpillArea::move_to_disk() {
  if (std::exchange(on_disk_, true)) return;
  for (Bytes& array : arrays_) array.move_beside(beside_);
}

}  // namespace equirun::store
