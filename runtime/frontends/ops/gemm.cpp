#include "runtime/frontends/ops/gemm.h"

#include "runtime/config/diagnostics.h"
#include "runtime/config/settings.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/frontends/ops/variants.h"
#include "support/files.h"

#include <fcntl.h>
#include <set>
#include <unistd.h>

namespace kweld::ops {
namespace {

[[maybe_unused]] const char *not_built_in(const Product & /*product*/) {
  return "kweld was built without it";
}

/// The first that has no objection serves.
constexpr std::array<GemmImplementation, 3> gemm_implementations{{
#ifdef KWELD_WITH_ONEDNN
    {"onednn", "oneDNN", onednn_objection, run_onednn},
#else
    {"onednn", "oneDNN", not_built_in, nullptr},
#endif
#ifdef KWELD_WITH_CLBLAST
    {"clblast", "CLBlast", clblast_objection, run_clblast},
#else
    {"clblast", "CLBlast", not_built_in, nullptr},
#endif
    {"own", "kweld's own kernel", nullptr, run_own_gemm},
}};

using Objections = std::array<const char *, gemm_implementations.size()>;

std::string choice_in_words(const Product &product, const Objections &objections) {
  const gemm_shape &shape = product.shape;
  std::string text = "gemm " + std::to_string(shape.m) + "x" + std::to_string(shape.n) + "x" +
                     std::to_string(shape.k) + (product.call.is_half() ? " half: " : " float: ");
  std::string why;
  std::size_t index = 0;
  for (; objections[index] != nullptr; ++index)
    why.append(index == 0 ? "not " : "; not ")
        .append(gemm_implementations[index].name)
        .append(": ")
        .append(objections[index]);
  return text + gemm_implementations[index].name + " (" +
         (why.empty() ? "the first choice, and it can serve without copies" : why) + ")";
}

/// Tells `kweld explain` of the first product that meets each set of objections.
void report_choice(const Product &product, const Objections &objections) {
  const bool leaves_note = settings().explain != "off" && !settings().report_dir.empty();
  if (!leaves_note && !explains_refusals())
    return;
  static std::mutex mutex;
  static auto &reported = *new std::set<Objections>;
  const std::lock_guard lock(mutex);
  if (!reported.insert(objections).second)
    return;
  const std::string line = choice_in_words(product, objections);
  explain(line);
  if (!leaves_note)
    return;
  const std::string path = settings().report_dir + "/" + std::to_string(getpid()) + ".notes";
  const FileDescriptor notes(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!notes || dprintf(notes.get(), "%s\n", line.c_str()) < 0)
    warn_once(path, "cannot write " + path);
}

const GemmImplementation &choose_implementation(const Product &product) {
  const std::string &first_allowed = settings().gemm;
  bool allowed = first_allowed == "auto";
  Objections objections{};
  std::size_t index = 0;
  for (; gemm_implementations[index].objection != nullptr; ++index) {
    allowed = allowed || gemm_implementations[index].setting == first_allowed;
    objections[index] =
        allowed ? gemm_implementations[index].objection(product) : "KWELD_GEMM passes it over";
    if (objections[index] == nullptr)
      break;
  }
  report_choice(product, objections);
  return gemm_implementations[index];
}

/// From the start of the first matrix to the end of the last.
std::size_t elements_spanned(const Call &call, std::size_t batches, std::size_t stride,
                             std::size_t size) {
  if (batches == 0 || size == 0)
    return 0;
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / sizeof(float);
  if (size > most || (batches > 1 && stride > (most - size) / (batches - 1)))
    call.reject("its batches, or the strides between them, reach past any memory");
  return (batches - 1) * stride + size;
}

} // namespace

event gemm(queue &commands, const operand &c, const operand &a, const operand &b,
           const gemm_shape &shape) {
  Call call("ops::gemm", commands, {shape.m, shape.n, shape.k, shape.batches});
  const std::size_t a_size = shape.m * shape.k;
  const std::size_t b_size = shape.k * shape.n;
  const std::size_t a_stride = shape.a_stride.value_or(a_size);
  const std::size_t b_stride = shape.b_stride.value_or(b_size);
  const Product product{
      call,
      call.output("c", c, detail::checked_product(shape.batches, shape.m * shape.n)),
      call.input("a", a, elements_spanned(call, shape.batches, a_stride, a_size)),
      call.input("b", b, elements_spanned(call, shape.batches, b_stride, b_size)),
      shape,
      a_stride,
      b_stride};
  return product.c.size == 0 ? nothing_to_do(call) : choose_implementation(product).run(product);
}

} // namespace kweld::ops
