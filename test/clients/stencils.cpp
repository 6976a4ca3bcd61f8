// Time-stepping codes as their authors write them, each in another way.
//
//   stencils KIND SIDE STEPS
//
// diffusion: a 3-D 7-point stencil with clamped edges and swapped buffers.
// life: an automaton of bytes on a torus.
// yee: three staggered fields, updated in place, with a point source whose strength changes.
// slices: a 1-D equation whose stencil is array arithmetic on shifted views, over SIDE² cells.
// jacobi: a flat index taken apart, an untouched border, and a copy back after each sweep.
// star: a loop over the neighbours, whose radius is an argument.
// staged: tiles in local memory, which a loop loads together with their halo.
#include "client.hpp"
#include "launch.hpp"

#include <functional>
#include <map>
#include <string>

namespace {

const char *const source = R"(
#define G global float*
#define AT(x, y, z) a[(clamp(z, 0, n - 1) * n + clamp(y, 0, n - 1)) * n + clamp(x, 0, n - 1)]
kernel void diffuse(G o, G a, int n) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  o[(z * n + y) * n + x] = 0.4f * AT(x, y, z) + 0.1f * (AT(x - 1, y, z) + AT(x + 1, y, z) +
      AT(x, y - 1, z) + AT(x, y + 1, z) + AT(x, y, z - 1) + AT(x, y, z + 1));
}

kernel void live(global uchar* o, global const uchar* a, int n) {
  int x = get_global_id(0), y = get_global_id(1), near = 0;
  for (int j = -1; j <= 1; ++j)
    for (int i = -1; i <= 1; ++i) near += a[(y + j + n) % n * n + (x + i + n) % n] & 1;
  o[y * n + x] = near == 3 || (near == 4 && (a[y * n + x] & 1));
}

kernel void magnetic(G hx, G hy, G ez, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (y < n - 1) hx[i] -= 0.5f * (ez[i + n] - ez[i]);
  if (x < n - 1) hy[i] += 0.5f * (ez[i + 1] - ez[i]);
}
kernel void electric(G ez, G hx, G hy, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x > 0 && y > 0) ez[i] += 0.5f * (hy[i] - hy[i - 1] - hx[i] + hx[i - n]);
}
kernel void excite(G ez, int at, float strength) { ez[at] += strength; }

kernel void axpby(G z, int zo, float a, G x, int xo, float b, G y, int yo, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    z[zo + i] = a * x[xo + i] + b * y[yo + i];
}

kernel void relax(G o, G a, G f, int n) {
  int i = get_global_id(0), row = i / n, column = i % n;
  if (row == 0 || row == n - 1 || column == 0 || column == n - 1) return;
  o[i] = 0.25f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n] - 0.01f * f[i]);
}

kernel void star(G o, G a, int n, int r) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  if (x < r || y < r || x >= n - r || y >= n - r) return;
  float sum = 0;
  for (int j = 1; j <= r; ++j) sum += a[i - j] + a[i + j] + a[i - j * n] + a[i + j * n];
  o[i] = 0.2f * a[i] + 0.1f * sum;
}

kernel void staged(G o, G a, int n) {
  local float t[18][18];
  int lx = get_local_id(0), ly = get_local_id(1);
  int left = get_group_id(0) * 16 - 1, top = get_group_id(1) * 16 - 1;
  for (int j = ly; j < 18; j += get_local_size(1))
    for (int i = lx; i < 18; i += get_local_size(0))
      t[j][i] = a[clamp(top + j, 0, n - 1) * n + clamp(left + i, 0, n - 1)];
  barrier(CLK_LOCAL_MEM_FENCE);
  o[get_global_id(1) * n + get_global_id(0)] =
      0.25f * (t[ly][lx + 1] + t[ly + 2][lx + 1] + t[ly + 1][lx] + t[ly + 1][lx + 2]);
}
)";

} // namespace

int main(int argc, char **argv) {
  const std::string kind = argc == 4 ? argv[1] : "";
  const int side = argc == 4 ? std::stoi(argv[2]) : 1;
  const std::size_t width = side, cells = width * width * (kind == "diffusion" ? width : 1);

  cl_device_id device = best_device();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char *text = source;
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  const auto kernel = [&](const char *name) { return clCreateKernel(program, name, nullptr); };
  const auto buffer = [&](int seed) {
    std::vector<float> values = client::uniform(cells, 0, 1, seed);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * cells, values.data(), nullptr);
  };
  cl_mem a = buffer(1), b = buffer(2), c = buffer(3);
  cl_kernel diffuse = kernel("diffuse"), live = kernel("live"), magnetic = kernel("magnetic");
  cl_kernel electric = kernel("electric"), excite = kernel("excite"), axpby = kernel("axpby");
  cl_kernel relax = kernel("relax"), star = kernel("star"), staged = kernel("staged");

  int time = 0;
  const int inner = side * side - 2;
  const std::map<std::string, std::function<void()>> steps{
      {"diffusion",
       [&] {
         launch(queue, diffuse, {width, width, width}, {}, b, a, side);
         std::swap(a, b);
       }},
      {"life",
       [&] {
         launch(queue, live, {width, width}, {}, b, a, side);
         std::swap(a, b);
       }},
      {"star",
       [&] {
         launch(queue, star, {width, width}, {}, b, a, side, 2);
         std::swap(a, b);
       }},
      {"staged",
       [&] {
         launch(queue, staged, {width, width}, {16, 16}, b, a, side);
         std::swap(a, b);
       }},
      {"yee",
       [&] {
         launch(queue, magnetic, {width, width}, {}, b, c, a, side);
         launch(queue, electric, {width, width}, {}, a, b, c, side);
         launch(queue, excite, {1}, {}, a, side * (side / 3) + side / 2,
                static_cast<float>(++time % 7 - 3));
       }},
      {"slices",
       [&] {
         const Range items{std::min<std::size_t>(cells, 1 << 17)};
         launch(queue, axpby, items, {}, b, 0, 1.0F, a, 0, 1.0F, a, 2, inner);
         launch(queue, axpby, items, {}, a, 1, 0.5F, a, 1, 0.25F, b, 0, inner);
       }},
      {"jacobi", [&] {
         launch(queue, relax, {cells}, {}, b, a, c, side);
         check(clEnqueueCopyBuffer(queue, b, a, 0, 0, 4 * cells, 0, nullptr, nullptr));
       }}};
  if (!steps.contains(kind)) {
    std::fputs("usage: stencils diffusion|life|yee|slices|jacobi|star|staged SIDE STEPS\n", stderr);
    return 2;
  }

  const double seconds =
      client::time_loop(std::stoi(argv[3]), steps.at(kind), [&] { check(clFinish(queue)); });
  std::vector<float> result(cells);
  check(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4 * cells, result.data(), 0, nullptr, nullptr));
  client::report(result, seconds);
}
