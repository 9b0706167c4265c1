#include <mpi.h>

#include <algorithm>
#include <array>
#include <list>
#include <stdexcept>
#include <string>
#include <vector>

#include "lib/compute/distributed/mpi/plugin_api.h"

namespace {

constexpr size_t most_elements = 1 << 27;  // MPI counts in ints.

struct Posted {
  std::string note;
  MPI_Request request = MPI_REQUEST_NULL;
};

/// Global, since a process initialises MPI once.
struct State {
  bool started_here = false;
  std::vector<MPI_Comm> groups;
  MPI_Comm notes = MPI_COMM_NULL;
  std::list<Posted> posted;
} state;

thread_local std::string problem;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error(text.data());
}

template <class Call>
int caught(const Call& call) {
  try {
    call();
    return 0;
  } catch (const std::exception& error) {
    problem = error.what();
    return 1;
  }
}

int start(uint32_t* rank, uint32_t* count) {
  return caught([&] {
    int started = 0;
    int threading = 0;
    check(MPI_Initialized(&started));
    state.started_here = started == 0;
    check(state.started_here ? MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading)
                             : MPI_Query_thread(&threading));
    if (threading < MPI_THREAD_MULTIPLE) throw std::runtime_error("equirun needs MPI_THREAD_MULTIPLE");
    MPI_Comm& all = state.groups.emplace_back();
    check(MPI_Comm_dup(MPI_COMM_WORLD, &all));
    check(MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN));
    check(MPI_Comm_dup(all, &state.notes));
    check(MPI_Comm_rank(all, reinterpret_cast<int*>(rank)));
    check(MPI_Comm_size(all, reinterpret_cast<int*>(count)));
  });
}

int finish() {
  return caught([] {
    for (Posted& posted : state.posted) check(MPI_Wait(&posted.request, MPI_STATUS_IGNORE));
    for (MPI_Comm& group : state.groups) check(MPI_Comm_free(&group));
    check(MPI_Comm_free(&state.notes));
    if (state.started_here) check(MPI_Finalize());
    state = {};
  });
}

int make_group(const uint32_t* ranks, size_t count, uint32_t* group) {
  return caught([&] {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group some = MPI_GROUP_NULL;
    MPI_Comm made = MPI_COMM_NULL;
    check(MPI_Comm_group(state.groups[0], &all));
    check(MPI_Group_incl(all, static_cast<int>(count), reinterpret_cast<const int*>(ranks), &some));
    check(MPI_Comm_create_group(state.groups[0], some, 0, &made));
    check(MPI_Group_free(&some));
    check(MPI_Group_free(&all));
    *group = static_cast<uint32_t>(state.groups.size());
    state.groups.push_back(made);
  });
}

int add(uint32_t group, int64_t* values, size_t count) {
  return caught([&] {
    // Unsigned, since partial sums may wrap.
    for (size_t first = 0; first < count; first += most_elements)
      check(MPI_Allreduce(MPI_IN_PLACE, values + first,
                          static_cast<int>(std::min(most_elements, count - first)), MPI_UINT64_T, MPI_SUM,
                          state.groups.at(group)));
  });
}

int broadcast(uint32_t group, void* bytes, size_t size, uint32_t from) {
  return caught([&] {
    for (size_t first = 0; first < size; first += most_elements)
      check(MPI_Bcast(static_cast<char*>(bytes) + first,
                      static_cast<int>(std::min(most_elements, size - first)), MPI_BYTE,
                      static_cast<int>(from), state.groups.at(group)));
  });
}

int post(uint32_t to, const void* note, size_t size) {
  return caught([&] {
    state.posted.remove_if([](Posted& posted) {
      int sent = 0;
      MPI_Test(&posted.request, &sent, MPI_STATUS_IGNORE);
      return sent != 0;
    });
    Posted& posted = state.posted.emplace_back(Posted{{static_cast<const char*>(note), size}});
    check(MPI_Isend(posted.note.data(), static_cast<int>(size), MPI_BYTE, static_cast<int>(to), 0,
                    state.notes, &posted.request));
  });
}

int collect(uint32_t* from, void* note, size_t* size) {
  return caught([&] {
    int found = 0;
    int length = 0;
    MPI_Status status{};
    check(MPI_Iprobe(MPI_ANY_SOURCE, 0, state.notes, &found, &status));
    if (found != 0) {
      check(MPI_Recv(note, EQUIRUN_MPI_NOTE_BYTES, MPI_BYTE, status.MPI_SOURCE, 0, state.notes, &status));
      check(MPI_Get_count(&status, MPI_BYTE, &length));
      *from = static_cast<uint32_t>(status.MPI_SOURCE);
    }
    *size = static_cast<size_t>(length);
  });
}

constexpr EquirunMpi table{.version = EQUIRUN_MPI_VERSION,
                           .last_error = [] { return problem.c_str(); },
                           .start = start,
                           .finish = finish,
                           .make_group = make_group,
                           .add = add,
                           .broadcast = broadcast,
                           .post = post,
                           .collect = collect};

}  // namespace

const EquirunMpi* equirun_mpi_plugin() {
  return &table;
}
