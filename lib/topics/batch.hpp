#pragma once

#include <equirun/runtime/device.hpp>

#include "lib/topics/kernels.hpp"
#include "lib/topics/plan.hpp"

namespace equirun::topics {

/// Device memory that holds a Side.
class SideRoom {
 public:
  SideRoom(Device& device, const SideSize& size)
      : tasks_(device.allocate<Task>(size.tasks)), entries_(device.allocate<Entry>(size.entries)) {}

  void load(Device& device, const Side& side) {
    const Out<Task> tasks = tasks_.slice(0, side.tasks.size());
    const Out<Entry> entries = entries_.slice(0, side.entries.size());
    device.write(tasks, side.tasks);
    device.write(entries, side.entries);
    view_ = {tasks, entries};
  }

  [[nodiscard]] const SideView& view() const { return view_; }

 private:
  Buffer<Task> tasks_;
  Buffer<Entry> entries_;
  SideView view_;
};

/// Device memory that holds a batch. The views cover the part that the present batch uses.
class BatchRoom {
 public:
  BatchRoom(Device& device, const BatchSize& size, std::size_t columns)
      : by_word(device, size.by_word),
        by_document(device, size.by_document),
        held_out(device, size.held_out),
        columns_(columns),
        doc_topic_(device.allocate<float>(size.documents * columns)),
        long_rows_(device.allocate<std::uint32_t>(size.by_document.long_rows)),
        long_sums_(device.allocate<std::int64_t>(size.by_document.long_rows * columns)) {
    device.zero(long_sums_.view());
  }

  void load_table(Device& device, const Matrix& table) {
    doc_topic = doc_topic_.slice(0, table.values().size());
    device.write(doc_topic, table.values());
  }

  void load_by_document(Device& device, const Side& side) {
    by_document.load(device, side);
    long_rows = long_rows_.slice(0, side.long_rows.size());
    long_sums = long_sums_.slice(0, side.long_rows.size() * columns_);
    device.write(long_rows, side.long_rows);
  }

  SideRoom by_word;
  SideRoom by_document;
  SideRoom held_out;
  Out<float> doc_topic;
  Out<std::uint32_t> long_rows;
  Out<std::int64_t> long_sums;

 private:
  std::size_t columns_;
  Buffer<float> doc_topic_;
  Buffer<std::uint32_t> long_rows_;
  Buffer<std::int64_t> long_sums_;
};

/// A batch that waits in host memory for its turn.
struct HostBatch {
  Side by_word;
  Side by_document;
  Side held_out;
  Matrix doc_topic;
};

}  // namespace equirun::topics
