// How `kweld explain` answers why a program is not faster.
#include "test/support/support.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace kweld::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr const char *prelude = R"(
import numpy, pyopencl
context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
def kernel(name, body, options=""):
    source = f"kernel void {name}(global uint *x) {{ size_t i = get_global_id(0);\n{body}\n}}"
    return getattr(pyopencl.Program(context, source).build(options), name)
x = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.ones(4096, "I"))
bump = kernel("bump", "x[i] += 1;")
def run(launched):
    launched(queue, (4096,), None, x)
)";

struct Explained {
  std::string text;
  std::string page;
};

Explained explain_script(const std::string &script, std::vector<std::string> variables = {}) {
  const TempDir folder;
  write_text(folder / "script.py", prelude + script);
  variables.insert(variables.end(), {"KWELD_STRICT=1", "KWELD_HOLD_MS=600000",
                                     "KWELD_CACHE_DIR=" + folder / "cache"});
  const Finished finished =
      run({"kweld", "explain", "--html", folder / "page", "--", "python3", folder / "script.py"},
          variables);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return {finished.out, read_text(folder / "page")};
}

} // namespace

TEST_CASE("kweld explain ranks obstacles by time, and gives each its place and remedy") {
  // The heavy kernel is launched least, and its launches take thousands of times the others' work.
  const auto [text, page] = explain_script(R"py(
heavy = kernel("heavy", "uint v = x[i]; for (int k = 0; k < 100000; ++k) v = v * v + k;\n"
               'if (v == 1 && i > 9999) printf("<b>"); x[i] = v;')
hidden = kernel("hidden", "x[i] += 2;")
for _ in range(3):
    run(heavy); run(bump); queue.finish()
for _ in range(5):
    run(hidden); queue.finish()
)py",
                                           {"KWELD_EXCLUDE=hidden"});
  CHECK_THAT(text, ContainsSubstring("  1. uses_printf, ") &&
                       ContainsSubstring(" in 'heavy', at <source>:3: if (v == 1 && i > 9999)") &&
                       ContainsSubstring("     Remedy: Remove the call.\n  2. excluded_kernel, ") &&
                       ContainsSubstring(" in 'hidden'\n     Remedy: Take it off that list."));
  CHECK_THAT(page, ContainsSubstring("<ol><li class=\"obstacle\"><b>uses_printf, ") &&
                       ContainsSubstring("printf(&#34;&#60;b&#62;&#34;)") &&
                       ContainsSubstring("<p>Remedy: Remove the call.</p>"));
}

TEST_CASE("kweld explain names the option that stands in the way") {
  const std::string script = R"(
fast = kernel("fast", "x[i] = x[i] * 0.5f + 3.0f;", options="-DN=1 -cl-fast-relaxed-math")
for _ in range(2):
    run(fast); run(bump); queue.finish()
)";
  CHECK_THAT(explain_script(script, {"KWELD_RELAXED_MATH=0"}).text,
             ContainsSubstring("  1. relaxed_math, ") &&
                 ContainsSubstring("-cl-fast-relaxed-math") && !ContainsSubstring("-DN=1"));
}

TEST_CASE("kweld explain names the call that leaves launches alone, and its remedy works") {
  const std::string script = R"(
for _ in range(3):
    for _ in range(2):
        run(bump); queue.finish()
    pyopencl.enqueue_copy(queue, numpy.empty(4096, "I"), x)
)";
  CHECK_THAT(explain_script(script).text,
             ContainsSubstring("  1. clFinish, ") && ContainsSubstring("set KWELD_DEFER_FINISH=1"));
  CHECK_THAT(explain_script(script, {"KWELD_DEFER_FINISH=1"}).text,
             !ContainsSubstring("clFinish") && ContainsSubstring("3 runs"));
}

TEST_CASE("kweld explain does not count as saved what runs only once") {
  const std::string script = "for _ in range(8): run(bump)\nqueue.finish()";
  CHECK_THAT(explain_script(script).text,
             ContainsSubstring("1 reached the driver (8 would under kweld run)") &&
                 ContainsSubstring(" 0 B of memory traffic saved") &&
                 ContainsSubstring("  1. no_loop, ") && !ContainsSubstring("saved 7 launches"));
  CHECK_THAT(explain_script(script, {"KWELD_COMPILE=blocking"}).text,
             ContainsSubstring("saved 7 launches") && !ContainsSubstring("no_loop"));
}

TEST_CASE("kweld explain says why a plan was not used") {
  CHECK_THAT(explain_script("for _ in range(2): run(bump); run(bump); queue.finish()",
                            {"KWELD_TRIAL_MEMORY=1K"})
                 .text,
             ContainsSubstring("  1. too_large_to_try, ") &&
                 ContainsSubstring("in 'bump' and the next 1 launch\n") &&
                 ContainsSubstring("saved 0 launches"));
}

TEST_CASE("kweld explain gives the repeats of a loop once") {
  const std::string text = explain_script(R"py(
double = kernel("twice", "x[i] *= 2;")
noisy = kernel("noisy", 'if (i > 9999) printf("!");')
for launches in ([bump, double] * 4, [noisy] * 5):
    for each in launches:
        run(each)
    queue.finish()
)py")
                               .text;
  CHECK_THAT(text, ContainsSubstring("  fused: bump, twice (4 times); ") &&
                       ContainsSubstring("  unfused: noisy\n  and the same 4 more times\n"));
}

} // namespace kweld::test
