/* kweld's C API, for people who write runtimes. The manual is docs/embedding.md.
 *
 * A struct that starts with `struct_size` may grow: zero it, and set that field to its size.
 * Handles may be released in any order, and releasing NULL does nothing. Any call may come from
 * any thread, but a batch or a plan must not be used while another thread changes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define KWELD_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Pointers to these are cl_context, ze_context_handle_t and so on. */
struct _cl_context;
struct _cl_device_id;
struct _cl_command_queue;
struct _ze_driver_handle_t;
struct _ze_device_handle_t;
struct _ze_context_handle_t;
struct _ze_command_list_handle_t;

typedef struct kweld_context kweld_context;
typedef struct kweld_program kweld_program;
typedef struct kweld_batch kweld_batch;
typedef struct kweld_queue kweld_queue;
typedef struct kweld_plan kweld_plan;

typedef enum kweld_status {
  KWELD_OK = 0,
  KWELD_INVALID_ARGUMENT = 1,
  KWELD_BUILD_FAILED = 2,
  KWELD_NO_DEVICE = 3,
  KWELD_UNSUPPORTED = 4,
  KWELD_OUT_OF_MEMORY = 5,
  KWELD_DRIVER_FAILED = 6,
  KWELD_COMPILER_FAILED = 7,
  KWELD_PLAN_DOES_NOT_FIT = 8,
  KWELD_INTERNAL_ERROR = 9
} kweld_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
KWELD_C_API const char *kweld_last_error(void);

/* Contexts */

/* Retains the context. */
KWELD_C_API kweld_status kweld_context_from_opencl(struct _cl_context *native,
                                                   struct _cl_device_id *device,
                                                   kweld_context **context);
/* The native context must outlive every handle made from this one. */
KWELD_C_API kweld_status kweld_context_from_level_zero(struct _ze_driver_handle_t *driver,
                                                       struct _ze_device_handle_t *device,
                                                       struct _ze_context_handle_t *native,
                                                       kweld_context **context);

/* A device that takes SPIR-V. A zero stands for the value in brackets. */
typedef struct kweld_target {
  size_t struct_size;
  const char *extensions;       /* separated by spaces [none] */
  uint64_t max_group_size;      /* [256] */
  uint64_t local_memory_bytes;  /* [32768] */
  uint64_t max_parameter_bytes; /* [1024] */
  uint32_t spirv_version;       /* the newest that it takes; 14 is 1.4 [12] */
  uint32_t is_cpu;
} kweld_target;

/* These two contexts can only compile. The first needs no driver. The second takes a device of
 * this machine, written as in KWELD_DEVICE; NULL is the default device. */
KWELD_C_API kweld_status kweld_context_from_target(const kweld_target *target,
                                                   kweld_context **context);
KWELD_C_API kweld_status kweld_context_from_selector(const char *selector, kweld_context **context);
KWELD_C_API void kweld_context_release(kweld_context *context);

enum {
  KWELD_MEMORY_USM = 0, /* Level Zero's memory, or that of cl_intel_unified_shared_memory */
  KWELD_MEMORY_SVM = 1  /* from clSVMAlloc */
};

/* Makes an allocation known, so that arguments may point into it. Allocations must not overlap.
 * Remove it once no batch that uses it will be submitted or compiled again. kweld frees nothing. */
KWELD_C_API kweld_status kweld_context_add_memory(kweld_context *context, uint32_t kind,
                                                  void *start, size_t size);
KWELD_C_API kweld_status kweld_context_remove_memory(kweld_context *context, void *start);

/* Programs */

enum { KWELD_CODE_SPIRV = 0, KWELD_CODE_OPENCL_C = 1, KWELD_CODE_PTX = 2 /* only as output */ };

typedef struct kweld_specialization {
  uint32_t id;
  const void *data;
  size_t size;
} kweld_specialization;

typedef struct kweld_source {
  size_t struct_size;
  uint32_t format; /* KWELD_CODE_... */
  const void *code;
  size_t code_size;
  const char *options; /* as for clBuildProgram, or NULL */
  const kweld_specialization *specializations;
  size_t specialization_count;
} kweld_source;

KWELD_C_API kweld_status kweld_program_create(kweld_context *context, const kweld_source *source,
                                              kweld_program **program);
KWELD_C_API void kweld_program_release(kweld_program *program);

/* Batches: launches that give the right results when run one after another. */

enum {
  KWELD_ARGUMENT_VALUE = 0,   /* `size` bytes at `data`; pointers in them are found */
  KWELD_ARGUMENT_LOCAL = 1,   /* `size` bytes of local memory */
  KWELD_ARGUMENT_BUFFER = 2,  /* `data` is a cl_mem, or NULL */
  KWELD_ARGUMENT_POINTER = 3, /* `data` points into memory that was added, or is NULL */
  /* `data` is any word but NULL that stands for one allocation of `size` bytes. A batch that has
   * one can be compiled, but not submitted. */
  KWELD_ARGUMENT_IDENTITY = 4
};

enum {
  KWELD_CONSTANT = 1, /* compile the value in */
  /* Nothing reads the whole allocation after the batch, and each element is used by one
   * work-item, or by one work-group. */
  KWELD_PROMOTE_PRIVATE = 2,
  KWELD_PROMOTE_LOCAL = 4,
  /* What a value holds. It is rejected if its parameter is known to take the other. */
  KWELD_INTEGER = 8,
  KWELD_FLOATING = 16
};

typedef struct kweld_argument {
  uint32_t kind;  /* KWELD_ARGUMENT_... */
  uint32_t flags; /* of those just above */
  const void *data;
  size_t size;
  size_t offset; /* in bytes, added to a buffer, a pointer or an identity */
} kweld_argument;

/* Sizes are in OpenCL's order: dimension 0 varies fastest. */
typedef struct kweld_launch {
  size_t struct_size;
  kweld_program *program;
  const char *kernel;
  uint32_t dimensions;
  size_t global[3];
  size_t local[3]; /* all zero leaves the choice open */
  size_t offset[3];
  const kweld_argument *arguments;
  size_t argument_count;
} kweld_launch;

KWELD_C_API kweld_status kweld_batch_create(kweld_context *context, kweld_batch **batch);
/* Checks and copies the launch. A failure leaves the batch as it was. */
KWELD_C_API kweld_status kweld_batch_add(kweld_batch *batch, const kweld_launch *launch);
/* Promises that nothing reads an allocation after the batch, so its stores may be dropped.
 * `memory` is a whole cl_mem, an allocation's start, or an identity. Others are ignored. */
KWELD_C_API kweld_status kweld_batch_discard(kweld_batch *batch, const void *memory);
KWELD_C_API void kweld_batch_release(kweld_batch *batch);

/* Flags for kweld_queue_submit and kweld_compile. */
enum {
  KWELD_NO_BARRIERS = 1,  /* no work-item needs what another one wrote in an earlier launch */
  KWELD_RELAXED_MATH = 2, /* the last bits of floating-point results may change */
  KWELD_UNFUSED = 4       /* fuse nothing: the launches stay as they are */
};

/* Running a batch on the caller's queue */

/* Retains the queue. */
KWELD_C_API kweld_status kweld_queue_from_opencl(kweld_context *context,
                                                 struct _cl_command_queue *native,
                                                 kweld_queue **queue);
/* Takes an immediate command list, which must outlive the handle. `is_in_order` says whether it
 * was made with ZE_COMMAND_QUEUE_FLAG_IN_ORDER. Append nothing to it during a call to kweld. */
KWELD_C_API kweld_status kweld_queue_from_level_zero(kweld_context *context,
                                                     struct _ze_command_list_handle_t *native,
                                                     int is_in_order, kweld_queue **queue);
/* Fuses what it can. On return every command is in the native queue, which has been neither
 * flushed nor waited for. On an out-of-order OpenCL queue, put a barrier before and after. */
KWELD_C_API kweld_status kweld_queue_submit(kweld_queue *queue, const kweld_batch *batch,
                                            uint32_t flags);
/* On Level Zero this waits for what was submitted. */
KWELD_C_API void kweld_queue_release(kweld_queue *queue);

/* Compiling a batch, for a caller that launches the code itself */

/* Answers from the cache when it can. The plan is bound to `batch`, which has at most 256
 * launches. What the plan hands out is valid until it is bound again or released. */
KWELD_C_API kweld_status kweld_compile(const kweld_batch *batch, uint32_t flags, kweld_plan **plan);
/* Checks the guards for another batch, and works out its ranges and arguments. It gives
 * KWELD_PLAN_DOES_NOT_FIT, and changes nothing, if that batch needs a plan of its own. */
KWELD_C_API kweld_status kweld_plan_bind(kweld_plan *plan, const kweld_batch *batch);
KWELD_C_API void kweld_plan_release(kweld_plan *plan);

/* Steps run in order, and hold each launch of the batch once. */
typedef struct kweld_step {
  size_t struct_size;
  const uint32_t *launches; /* indices into the batch */
  size_t launch_count;
  /* NULL if the launches run as they are, and then the rest is zero. */
  const void *code;
  size_t code_size;
  uint32_t format; /* KWELD_CODE_... */
  const char *build_options;
  const char *entry;
  /* Zero if, at these sizes, the launches are expected to be faster as they are. */
  uint32_t is_worthwhile;
  /* There is no global offset. If `local` is all zero, any work-group size is right, and `global`
   * may be rounded up to a multiple of it. */
  uint32_t dimensions;
  size_t global[3];
  size_t local[3];
  const kweld_argument *arguments;
  size_t argument_count;
  /* Where the sizes and each argument come from, such as "launch[1].argument[2]". */
  const char *global_origins[3];
  const char *local_origins[3];
  const char *const *argument_origins;
  /* The allocations whose stores were dropped, as kweld_batch_discard names them. */
  const void *const *internalized;
  size_t internalized_count;
} kweld_step;

KWELD_C_API size_t kweld_plan_step_count(const kweld_plan *plan);
KWELD_C_API kweld_status kweld_plan_get_step(const kweld_plan *plan, size_t index,
                                             kweld_step *step);

enum {
  KWELD_TEXT_GUARD = 0,      /* a condition that kweld_plan_bind checks */
  KWELD_TEXT_DEFINITION = 1, /* "t7 = ...": a name that guards and origins use */
  KWELD_TEXT_REFUSAL = 2     /* why launches stay apart; the first word names the reason */
};

/* NULL past the last of its kind. */
KWELD_C_API const char *kweld_plan_text(const kweld_plan *plan, uint32_t kind, size_t index);

#ifdef __cplusplus
}
#endif
