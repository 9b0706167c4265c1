/* The C boundary between the runtime and its CUDA plugin.
 * A function that returns int gives 0 on success; otherwise last_error() says why, for the calling thread.
 * Any change to this file raises the version. */
#ifndef EQUIRUN_PLUGIN_API_H
#define EQUIRUN_PLUGIN_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EQUIRUN_PLUGIN_VERSION 7
#define EQUIRUN_PLUGIN_ENTRY "equirun_plugin"

/* The statuses of failures that a caller tells apart. */
#define EQUIRUN_OUT_OF_MEMORY 2
#define EQUIRUN_MISSING_LIBRARY 3    /* No NVRTC, or no cuBLAS, is installed. */
#define EQUIRUN_UNSUITABLE_LIBRARY 4 /* Those installed are too new for the driver or the card. */

/* A context outlives everything made from it. */
typedef struct EquirunContext EquirunContext;
typedef struct EquirunModule EquirunModule;
typedef struct EquirunFunction EquirunFunction;
typedef struct EquirunEvent EquirunEvent;

/* Each runs in order. A call that names no queue uses the main one; the others are made at first use. */
typedef enum EquirunQueue { EQUIRUN_QUEUE_MAIN, EQUIRUN_QUEUE_SEND, EQUIRUN_QUEUE_FETCH } EquirunQueue;

typedef struct EquirunDeviceInfo {
  char name[256];
  char driver[64]; /* Of the driver and the compiler. */
  uint8_t uuid[16];
  uint64_t memory_bytes;
  uint64_t local_memory_bytes;
  uint32_t architecture; /* 90 for sm_90. */
  uint32_t compute_units;
  uint32_t max_group_size;
  uint32_t shuffle_width;
  int32_t driver_version; /* 12040 for CUDA 12.4. */
} EquirunDeviceInfo;

/* Stored row by row. */
typedef struct EquirunMatrix {
  uint64_t address;
  int32_t pitch;
  int32_t transposed;
} EquirunMatrix;

/* c = alpha a b + beta c */
typedef struct EquirunGemm {
  EquirunMatrix a, b, c;
  int32_t rows, columns, depth;
  int32_t is_double;
  double alpha, beta;
} EquirunGemm;

typedef struct EquirunPlugin {
  uint32_t version; /* First in every version. */
  const char* (*last_error)(void);

  int (*device_count)(uint32_t* count);
  /* If it fails for want of an NVRTC, all but `driver` is filled in. */
  int (*device_info)(uint32_t index, EquirunDeviceInfo* info);
  int (*open)(uint32_t index, EquirunContext** context);
  void (*close)(EquirunContext* context);
  /* Waits for every queue, as close, release, unpin and unload do. Any thread may call these. */
  int (*finish)(EquirunContext* context);

  int (*allocate)(EquirunContext* context, size_t size_bytes, uint64_t* address);
  void (*release)(EquirunContext* context, uint64_t address);
  int (*write)(EquirunContext* context, uint64_t to, const void* from, size_t size_bytes);
  int (*read)(EquirunContext* context, uint64_t from, void* to, size_t size_bytes);
  int (*zero)(EquirunContext* context, uint64_t address, size_t size_bytes);

  int (*pin)(EquirunContext* context, size_t size_bytes, void** memory);
  void (*unpin)(EquirunContext* context, void* memory);
  /* Like write and read, but with pinned memory they do not wait. */
  int (*send)(EquirunContext* context, EquirunQueue queue, uint64_t to, const void* from, size_t size_bytes);
  int (*fetch)(EquirunContext* context, EquirunQueue queue, uint64_t from, void* to, size_t size_bytes);

  /* Needs no driver. The binary is valid until this thread compiles again. */
  int (*compile)(const char* source, uint32_t architecture, const char* const* options, size_t option_count,
                 const char** binary, size_t* size_bytes);
  int (*load)(EquirunContext* context, const void* binary, EquirunModule** module);
  void (*unload)(EquirunContext* context, EquirunModule* module);
  /* `parameter_count` is -1 if the driver cannot tell. */
  int (*find_function)(EquirunContext* context, EquirunModule* module, const char* name,
                       EquirunFunction** function, int32_t* parameter_count);
  int (*launch)(EquirunContext* context, EquirunFunction* function, const uint32_t groups[3],
                const uint32_t group_size[3], void** arguments);
  /* By cuBLAS, at the elements' full precision. With no rows, it only loads that library. */
  int (*gemm)(EquirunContext* context, const EquirunGemm* gemm);

  int (*record_event)(EquirunContext* context, EquirunQueue queue, int timed, EquirunEvent** event);
  /* Holds back the queue, and not the host. The event may be released at once. */
  int (*await_event)(EquirunContext* context, EquirunQueue queue, EquirunEvent* event);
  int (*wait_event)(EquirunContext* context, EquirunEvent* event);
  int (*elapsed_ms)(EquirunContext* context, EquirunEvent* from, EquirunEvent* to, float* elapsed);
  void (*release_event)(EquirunContext* context, EquirunEvent* event);

  /* For an index below `parameter_count`. It may be null. */
  int (*parameter_size)(EquirunContext* context, EquirunFunction* function, size_t index, size_t* size_bytes);
} EquirunPlugin;

const EquirunPlugin* equirun_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
