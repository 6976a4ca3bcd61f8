#include "passes/builtin_table.h"

#include <catch2/catch_test_macros.hpp>

namespace kweld::test {

TEST_CASE("A built-in is known by its exact name") {
  using enum passes::BuiltinKind;
  const auto kind = [](const char *name) { return passes::effects_of(name).kind; };
  CHECK(kind("convert_uchar4_sat_rte") == pure);
  CHECK(kind("atomic_fetch_add_explicit") == atomic);
  CHECK(kind("atomic_work_item_fence") == fence);
  CHECK(kind("get_sub_group_id") == collective);
  CHECK(kind("read_imagef") == unmodelled);
  for (const char *name :
       {"", "convert_", "atomic_wait", "native_random", "get_global_time", "my_barrier", "vload5"})
    CHECK(kind(name) == unknown);
}

} // namespace kweld::test
