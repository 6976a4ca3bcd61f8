/* Fuses the two kernels of kernels.cl, given as SPIR-V, with no driver:
 *
 *   clang -target spir64 -O2 -emit-llvm -c kernels.cl && llvm-spirv-19 kernels.bc
 *   ./compile_only kernels.spv
 */
#include <kweld/kweld.h>

#include <stdio.h>
#include <stdlib.h>

static void check(kweld_status status) {
  if (status != KWELD_OK) {
    fprintf(stderr, "%s\n", kweld_last_error());
    exit(1);
  }
}

static kweld_program *load_program(kweld_context *context, const char *path) {
  static char spirv[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(1);
  }
  const kweld_source source = {.struct_size = sizeof source,
                               .format = KWELD_CODE_SPIRV,
                               .code = spirv,
                               .code_size = fread(spirv, 1, sizeof spirv, file)};
  fclose(file);
  kweld_program *program;
  check(kweld_program_create(context, &source, &program));
  return program;
}

static kweld_batch *record(kweld_context *context, kweld_program *program, size_t count) {
  static const char in, sum, out; /* Their addresses serve as identities. */
  const size_t bytes = count * sizeof(float);
  const float factor = 1.5F;
  const kweld_argument add[] = {{KWELD_ARGUMENT_IDENTITY, KWELD_PROMOTE_PRIVATE, &sum, bytes, 0},
                                {KWELD_ARGUMENT_IDENTITY, 0, &in, bytes, 0},
                                {KWELD_ARGUMENT_IDENTITY, 0, &in, bytes, 0}};
  const kweld_argument scale[] = {
      {KWELD_ARGUMENT_IDENTITY, 0, &out, bytes, 0},
      {KWELD_ARGUMENT_IDENTITY, KWELD_PROMOTE_PRIVATE, &sum, bytes, 0},
      {KWELD_ARGUMENT_VALUE, KWELD_CONSTANT, &factor, sizeof factor, 0}};
  kweld_launch launch = {.struct_size = sizeof launch,
                         .program = program,
                         .kernel = "add",
                         .dimensions = 1,
                         .global = {count},
                         .arguments = add,
                         .argument_count = 3};
  kweld_batch *batch;
  check(kweld_batch_create(context, &batch));
  check(kweld_batch_add(batch, &launch));
  launch.kernel = "scale";
  launch.arguments = scale;
  check(kweld_batch_add(batch, &launch));
  return batch;
}

static void print_plan(const kweld_plan *plan) {
  for (size_t i = 0; i < kweld_plan_step_count(plan); ++i) {
    kweld_step step = {.struct_size = sizeof step};
    check(kweld_plan_get_step(plan, i, &step));
    printf("%zu launches run %s over %zu items\n", step.launch_count,
           step.code ? "as one kernel" : "unfused", step.global[0]);
    for (size_t a = 0; a < step.argument_count; ++a)
      printf("  argument %zu is %s\n", a, step.argument_origins[a]);
  }
  const char *guard;
  for (size_t i = 0; (guard = kweld_plan_text(plan, KWELD_TEXT_GUARD, i)); ++i)
    printf("  guard: %s\n", guard);
}

int main(int argc, char **argv) {
  const kweld_target target = {.struct_size = sizeof target, .spirv_version = 12};
  kweld_context *context;
  check(kweld_context_from_target(&target, &context));
  kweld_program *program = load_program(context, argc > 1 ? argv[1] : "kernels.spv");

  kweld_batch *first = record(context, program, 1024);
  kweld_plan *plan;
  check(kweld_compile(first, 0, &plan));
  print_plan(plan);

  kweld_batch *larger = record(context, program, 4096);
  if (kweld_plan_bind(plan, larger) != KWELD_OK) {
    kweld_plan_release(plan);
    check(kweld_compile(larger, 0, &plan));
  }
  print_plan(plan);

  kweld_plan_release(plan);
  kweld_batch_release(larger);
  kweld_batch_release(first);
  kweld_program_release(program);
  kweld_context_release(context);
  return 0;
}
