// Two solvers as their authors write them, and what an expert gets from the same arithmetic.
//
//   solvers heat|cg plain|resident|tiled SIDE STEPS      (SIDE: a multiple of 256; STEPS: of 16)
//
// `plain` is the client. The other forms are ceilings, and print the same checksum:
// `resident` (NVIDIA only) runs 16 steps in one launch: the groups that fit on the device loop
// over the original groups, and meet at a device-wide barrier where a launch used to end.
// `tiled` (heat only) runs 8 steps on a tile with a halo before it moves on.
#include "client.hpp"
#include "launch.hpp"

#include <set>
#include <string>

namespace {

const char *const source = R"(
#define G global float*
#define PARTS 256
#define EACH(g, count) for (int g = get_group_id(0); g < (count); g += get_num_groups(0))
#define ID(g) ((g) * 256 + (int)get_local_id(0))
#pragma OPENCL FP_CONTRACT OFF

float relax(float c, float w, float e, float u, float d) { return c + 0.2f * (w + e + u + d - 4 * c); }
void heat_at(int i, G o, G a, int n) {
  int x = i % n, y = i / n;
  o[i] = x > 0 && y > 0 && x < n - 1 && y < n - 1 ? relax(a[i], a[i - 1], a[i + 1], a[i - n], a[i + n]) : a[i];
}
void apply_at(int i, G q, G p, int n) {
  q[i] = 4.0001f * p[i] - (i > 0 ? p[i - 1] : 0) - (i < n * n - 1 ? p[i + 1] : 0)
       - (i >= n ? p[i - n] : 0) - (i < n * n - n ? p[i + n] : 0);
}
float tree(float mine, local float* s) {
  int l = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  s[l] = mine;
  for (int w = 128; w; w /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < w) s[l] += s[l + w]; }
  barrier(CLK_LOCAL_MEM_FENCE);
  return s[0];
}

kernel void heat(G o, G a, int n) {
  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
  o[i] = x > 0 && y > 0 && x < n - 1 && y < n - 1 ? relax(a[i], a[i - 1], a[i + 1], a[i - n], a[i + n]) : a[i];
}
kernel void apply(G q, G p, int n) { apply_at(get_global_id(0), q, p, n); }
kernel void parts(G o, G a, G b, int count) {
  local float s[256];
  float sum = 0;
  for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum += a[i] * b[i];
  sum = tree(sum, s);
  if (get_local_id(0) == 0) o[get_group_id(0)] = sum;
}
kernel void total(G o, G a) { local float s[256]; float sum = tree(a[get_local_id(0)], s); if (get_local_id(0) == 0) *o = sum; }
kernel void add(G y, G x, G top, G bottom, float sign) { int i = get_global_id(0); y[i] += sign * (*top / *bottom) * x[i]; }
kernel void turn(G p, G r, G top, G bottom) { int i = get_global_id(0); p[i] = r[i] + (*top / *bottom) * p[i]; }

kernel void heat_tiled(G o, G a, int n) {
  enum { H = 8, W = TX + 2 * H, D = TY + 2 * H };
  local float s[2][D][W];
  int x0 = get_group_id(0) * TX - H, y0 = get_group_id(1) * TY - H;
  int lx = get_local_id(0), ly = get_local_id(1), sx = get_local_size(0), sy = get_local_size(1);
  int xa = max(0, -x0), xb = min((int)W, n - x0), ya = max(0, -y0), yb = min((int)D, n - y0);
  for (int y = ya + ly; y < yb; y += sy)
    for (int x = xa + lx; x < xb; x += sx) s[0][y][x] = s[1][y][x] = a[(y0 + y) * n + x0 + x];
  for (int t = 1; t <= H; ++t) {
    barrier(CLK_LOCAL_MEM_FENCE);
    local float (*restrict from)[W] = s[1 - t % 2], (*restrict to)[W] = s[t % 2];
    int from_x = max(t, 1 - x0), to_x = min(W - t, n - 1 - x0);
    for (int y = max(t, 1 - y0) + ly; y < min(D - t, n - 1 - y0); y += sy)
      for (int x = from_x + lx; x < to_x; x += sx)
        to[y][x] = relax(from[y][x], from[y][x - 1], from[y][x + 1], from[y - 1][x], from[y + 1][x]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int y = H + ly; y < H + TY; y += sy)
    for (int x = H + lx; x < H + TX; x += sx) o[(y0 + y) * n + x0 + x] = s[0][y][x];
}

#ifdef __NV_CL_C_VERSION
// The spin is bounded, so a group that is not resident gives a wrong checksum and no hang.
void meet(global uint* arrived, uint* goal) {
  *goal += get_num_groups(0);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrived) : "memory");
    uint seen = 0;
    for (int spin = 0; spin < 20000 && seen < *goal; ++spin)
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrived) : "memory");
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}
kernel void heat_resident(G b, G a, int n, global uint* arrived, uint goal) {
  for (int t = 0; t < 16; ++t) {
    EACH(g, n * n / 256) heat_at(ID(g), t % 2 ? a : b, t % 2 ? b : a, n);
    meet(arrived, &goal);
  }
}
// Every group repeats the second stage of a sum, which saves a barrier.
kernel void cg_resident(G x, G r, G p, G q, G part, G rr_stored, int n, global uint* arrived, uint goal) {
  local float s[256];
  float rr = *rr_stored;
  for (int t = 0; t < 16; ++t) {
    EACH(g, PARTS) {
      float sum = 0;
      for (int i = ID(g); i < n * n; i += PARTS * 256) { apply_at(i, q, p, n); sum += p[i] * q[i]; }
      sum = tree(sum, s);
      if (get_local_id(0) == 0) part[g] = sum;
    }
    meet(arrived, &goal);
    float alpha = rr / tree(part[get_local_id(0)], s);
    EACH(g, PARTS) {
      float sum = 0;
      for (int i = ID(g); i < n * n; i += PARTS * 256) { x[i] += alpha * p[i]; float v = r[i] += -alpha * q[i]; sum += v * v; }
      sum = tree(sum, s);
      if (get_local_id(0) == 0) part[PARTS + g] = sum;
    }
    meet(arrived, &goal);
    float next = tree(part[PARTS + get_local_id(0)], s);
    EACH(g, n * n / 256) p[ID(g)] = r[ID(g)] + (next / rr) * p[ID(g)];
    rr = next;
    meet(arrived, &goal);
  }
  if (get_global_id(0) == 0) *rr_stored = rr;
}
#endif
)";

template <class T> T info(cl_device_id device, cl_device_info name) {
  T value{};
  check(clGetDeviceInfo(device, name, sizeof value, &value, nullptr));
  return value;
}

} // namespace

int main(int argc, char **argv) {
  const std::set<std::string> known = {"heat plain", "heat resident", "heat tiled", "cg plain",
                                       "cg resident"};
  if (argc != 5 || !known.contains(std::string(argv[1]) + " " + argv[2])) {
    std::fputs("usage: solvers heat|cg plain|resident|tiled SIDE STEPS\n", stderr);
    return 2;
  }
  const std::string solver = argv[1], form = argv[2];
  const int side = std::stoi(argv[3]), steps = std::stoi(argv[4]), count = side * side;
  const std::size_t width = side, items = count;

  cl_device_id device = best_device();
  const bool gpu = info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
  const std::size_t groups = 2 * info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  const std::size_t tile_x = gpu ? 64 : 256, tile_y = gpu ? 32 : 128;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);

  // The client's program holds none of the ceilings' kernels.
  std::string text = source;
  if (form == "plain")
    text.resize(text.find("kernel void heat_tiled"));
  const char *start = text.c_str();
  const std::string options = "-DTX=" + std::to_string(tile_x) + " -DTY=" + std::to_string(tile_y);
  cl_program program = clCreateProgramWithSource(context, 1, &start, nullptr, nullptr);
  check(clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr));
  auto kernel = [&](const char *name) { return clCreateKernel(program, name, nullptr); };
  auto buffer = [&](std::vector<float> values) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * values.size(), values.data(), nullptr);
  };
  auto zeros = [&](std::size_t n) { return buffer(std::vector<float>(n)); };

  const std::vector<float> initial = client::uniform(items, 0, 1, 3);
  cl_mem x = solver == "heat" ? buffer(initial) : zeros(items), q = zeros(items);
  cl_mem r = buffer(initial), p = buffer(initial), part = zeros(512), pq = zeros(1);
  cl_mem rr[2] = {zeros(1), zeros(1)}, arrived = zeros(1);
  cl_kernel heat = kernel("heat"), apply = kernel("apply"), parts = kernel("parts");
  cl_kernel total = kernel("total"), add = kernel("add"), turn = kernel("turn");
  cl_kernel ceiling = kernel((solver + "_" + form).c_str());
  cl_uint goal = 0;

  auto dot = [&](cl_mem out, cl_mem a, cl_mem b) {
    launch(queue, parts, {256 * 256}, {256}, part, a, b, count);
    launch(queue, total, {256}, {256}, out, part);
  };
  auto plain_step = [&](int t) {
    if (solver == "heat")
      return launch(queue, heat, {width, width}, {32, 8}, t % 2 ? x : q, t % 2 ? q : x, side);
    launch(queue, apply, {items}, {}, q, p, side);
    dot(pq, p, q);
    launch(queue, add, {items}, {}, x, p, rr[t % 2], pq, 1.0f);
    launch(queue, add, {items}, {}, r, q, rr[t % 2], pq, -1.0f);
    dot(rr[1 - t % 2], r, r);
    launch(queue, turn, {items}, {}, p, r, rr[1 - t % 2], rr[t % 2]);
  };
  auto sixteen_steps = [&] {
    if (form == "plain") {
      for (int t = 0; t < 16; ++t)
        plain_step(t);
    } else if (form == "tiled") {
      const Range local = gpu ? Range{32, 16} : Range{1, 1};
      const Range global = {width / tile_x * local[0], width / tile_y * local[1]};
      launch(queue, ceiling, global, local, q, x, side);
      launch(queue, ceiling, global, local, x, q, side);
    } else if (solver == "heat") {
      launch(queue, ceiling, {groups * 256}, {256}, q, x, side, arrived, goal);
      goal += 16 * groups;
    } else {
      launch(queue, ceiling, {groups * 256}, {256}, x, r, p, q, part, rr[0], side, arrived, goal);
      goal += 48 * groups;
    }
  };

  if (solver == "cg")
    dot(rr[0], r, r);
  const double seconds =
      client::time_loop(steps / 16, sixteen_steps, [&] { check(clFinish(queue)); });
  std::vector<float> result(items);
  check(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 4 * items, result.data(), 0, nullptr, nullptr));
  client::report(result, seconds);
}
