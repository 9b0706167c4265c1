/* The C boundary between equirun and its MPI plugin, which alone links to MPI.
 * A function that returns int gives 0 on success; otherwise last_error() says why, for the calling thread.
 * Any change to this file raises the version. */
#ifndef EQUIRUN_MPI_PLUGIN_API_H
#define EQUIRUN_MPI_PLUGIN_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EQUIRUN_MPI_VERSION 1
#define EQUIRUN_MPI_ENTRY "equirun_mpi_plugin"

/* Few enough bytes for MPI to send without hearing from the receiver. */
#define EQUIRUN_MPI_NOTE_BYTES 3072

/* Groups are numbered, and last until finish. Group 0 has every rank. */
typedef struct EquirunMpi {
  uint32_t version; /* First in every version. */
  const char* (*last_error)(void);

  int (*start)(uint32_t* rank, uint32_t* count);
  int (*finish)(void);

  /* All the ranks of a group call these, on one thread at a time. `from` is a place in the group. */
  int (*make_group)(const uint32_t* ranks, size_t count, uint32_t* group);
  int (*add)(uint32_t group, int64_t* values, size_t count);
  int (*broadcast)(uint32_t group, void* bytes, size_t size, uint32_t from);

  /* Notes from one rank to another keep their order. One other thread may handle them, and neither call waits. */
  int (*post)(uint32_t to, const void* note, size_t size);
  /* `size` is 0 if there is none. */
  int (*collect)(uint32_t* from, void* note, size_t* size);
} EquirunMpi;

__attribute__((visibility("default"))) const EquirunMpi* equirun_mpi_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
