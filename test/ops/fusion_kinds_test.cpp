#include "test/ops/rig.h"

namespace kweld::test {
namespace {

/// Squares `count` samples into a buffer that `consume` reads, and that is then released.
statistics after_a_map(std::size_t count, std::size_t results,
                       const std::function<void(queue &, buffer<float>, buffer<float>)> &consume) {
  Rig rig;
  const auto in = buffer_with(samples(count)), out = poisoned(results);
  return rig.fuse_like_unfused({out}, [&] {
    const auto squares = poisoned(count);
    rig.q.parallel_for(count, user_kernel("square"), squares, in);
    consume(rig.q, out, squares);
  });
}

using Size = std::pair<std::size_t, std::size_t>;

/// Adds a bias to the matrix that `produce` writes, and activates it. Both temporaries are
/// released.
statistics before_maps(Rig &rig, std::size_t rows, std::size_t columns,
                       const std::function<void(buffer<float>)> &produce) {
  const std::size_t size = rows * columns;
  const auto shift = buffer_with(samples(columns, 3)), out = poisoned(size);
  return rig.fuse_like_unfused({out}, [&] {
    const auto produced = poisoned(size), shifted = poisoned(size);
    produce(produced);
    rig.q.parallel_for(size, user_kernel("bias"), shifted, produced, shift,
                       static_cast<int>(columns));
    rig.q.parallel_for(size, user_kernel("relu"), out, shifted);
  });
}

void check_one_launch(const statistics &counts, std::uint64_t internalized) {
  CHECK(counts.kernels_submitted > 1);
  CHECK(counts.kernels_launched == 1);
  CHECK(counts.buffers_internalized == internalized);
}

} // namespace

TEST_CASE("A map is computed inside the user's kernel that reads it elsewhere", "[kinds]") {
  SECTION("a stencil") {
    check_one_launch(after_a_map(1001, 1001,
                                 [](queue &q, const auto &out, const auto &in) {
                                   q.parallel_for(1001, user_kernel("stencil"), out, in, 1001);
                                 }),
                     1);
  }
  SECTION("a reduction") {
    check_one_launch(after_a_map(2000, 20,
                                 [](queue &q, const auto &out, const auto &in) {
                                   q.parallel_for(nd_range<1>(640, 32), user_kernel("row_sums"),
                                                  out, in, 100);
                                 }),
                     1);
  }
  SECTION("a transpose") {
    check_one_launch(after_a_map(600, 600,
                                 [](queue &q, const auto &out, const auto &in) {
                                   q.parallel_for(range<2>(20, 30), user_kernel("flip"), out, in,
                                                  20, 30);
                                 }),
                     1);
  }
  SECTION("a gather") {
    const std::vector<int> places{999, 0, 17, 17, 512};
    const buffer<int> index(places.begin(), places.end());
    check_one_launch(after_a_map(1000, 5,
                                 [&](queue &q, const auto &out, const auto &in) {
                                   q.parallel_for(5, user_kernel("gather"), out, in, index);
                                 }),
                     1);
  }
}

TEST_CASE("A large stencil and its map keep their results at the rows' ends", "[kinds]") {
  Rig rig;
  const kernel stencil = user_kernel(GENERATE("edges_clamped", "edges_chosen", "edges_tested"));
  // On NVIDIA's GPUs the first width takes four items to a thread, and the others test its guards.
  for (const int width : {1024, 1027, 1026, 4, 2052}) {
    const int height = (1 << 20) / width + 1;
    const std::size_t size = std::size_t{1} * width * height;
    CAPTURE(width);
    const auto in = buffer_with(samples(size)), out = poisoned(size);
    check_one_launch(rig.fuse_like_unfused({out},
                                           [&] {
                                             const auto edges = poisoned(size);
                                             rig.q.parallel_for(range<2>(height, width), stencil,
                                                                edges, in, width, height);
                                             rig.q.parallel_for(size, user_kernel("relu"), out,
                                                                edges);
                                           }),
                     1);
  }
}

TEST_CASE("A map is not recomputed in a kernel that overwrites its input", "[kinds]") {
  Rig rig;
  const auto data = buffer_with({1, 2, 3, 4}), squares = poisoned(4);
  const statistics before = get_statistics();
  rig.fusion.start_fusion();
  rig.q.parallel_for(4, user_kernel("square"), squares, data);
  rig.q.parallel_for(4, user_kernel("stencil"), data, squares, 4);
  rig.fusion.complete_fusion(property::force_fusion());
  CHECK(values_in(data) == Doubles{3, 2, 2, -7});
  const statistics counts = get_statistics() - before;
  CHECK(counts.kernels_launched == 2);
  CHECK(counts.refusals.contains("cross_item_dependence"));
}

TEST_CASE("Bias and activation run where the user's product stores", "[kinds]") {
  Rig rig;
  const auto a = buffer_with(samples(247)), b = buffer_with(samples(399, 2));
  const auto shift = buffer_with(samples(21, 3));
  const auto out = poisoned(273);
  check_one_launch(
      rig.fuse_like_unfused({out},
                            [&] {
                              const auto c = poisoned(273), shifted = poisoned(273);
                              rig.q.parallel_for(nd_range<2>({16, 24}, {8, 8}),
                                                 user_kernel("product"), c, a, b, 13, 21, 19);
                              rig.q.parallel_for(273, user_kernel("bias"), shifted, c, shift, 21);
                              rig.q.parallel_for(273, user_kernel("relu"), out, shifted);
                            }),
      2);
}

TEST_CASE("Independent launches of different sizes share one launch", "[kinds]") {
  Rig rig;
  std::vector<buffer<float>> inputs;
  std::vector<buffer<float>> results;
  for (unsigned i = 0; i < 12; ++i) {
    inputs.push_back(buffer_with(samples(1 + 97 * i, i + 1)));
    results.push_back(poisoned(inputs[i].size()));
  }
  check_one_launch(rig.fuse_like_unfused(results,
                                         [&] {
                                           for (std::size_t i = 0; i < inputs.size(); ++i)
                                             rig.q.parallel_for(inputs[i].size(),
                                                                user_kernel("square"), results[i],
                                                                inputs[i]);
                                         }),
                   0);
}

TEST_CASE("A map fuses into the operation that follows it", "[kinds]") {
  SECTION("max") {
    check_one_launch(after_a_map(3072, 3,
                                 [](queue &q, const auto &out, const auto &in) {
                                   ops::max(q, out, in, 3, 1024);
                                 }),
                     1);
  }
  SECTION("softmax") {
    check_one_launch(after_a_map(3072, 3072,
                                 [](queue &q, const auto &out, const auto &in) {
                                   ops::softmax(q, out, in, 3, 1024);
                                 }),
                     1);
  }
  SECTION("transpose") {
    check_one_launch(after_a_map(3000, 3000,
                                 [](queue &q, const auto &out, const auto &in) {
                                   ops::transpose(q, out, in, 40, 75);
                                 }),
                     1);
  }
}

TEST_CASE("A pattern of constant length repeats inside an operation's vectors", "[kinds]") {
  Rig rig;
  const std::uint32_t length = GENERATE(1, 2, 4, 6, 2048);
  CAPTURE(length);
  const auto in = buffer_with(samples(5120)), pattern = buffer_with(samples(length, 2));
  const auto out = poisoned(5120);
  const auto submit = [&] {
    const auto masked = poisoned(5120);
    rig.q.parallel_for(5120, user_kernel("add_repeated"), masked, in, pattern, constant(length));
    ops::softmax(rig.q, out, masked, 5, 1024);
  };
  check_one_launch(rig.fuse_like_unfused({out}, submit), 1);
}

TEST_CASE("An epilogue's elements may be narrower than the stores", "[kinds]") {
  Rig rig;
  const auto [name, bytes] = GENERATE(table<const char *, std::size_t>(
      {{"flip_bytes", 1}, {"flip_shorts", 2}, {"flip_pairs", 8}, {"flip_eights", 32}}));
  CAPTURE(name);
  const auto in = buffer_with(samples(256)), out = poisoned(256);
  const auto submit = [&] {
    const auto mirrored = poisoned(256);
    if (bytes < 4)
      rig.q.parallel_for(nd_range<1>(256, 8), user_kernel("mirror_floats"), mirrored, in);
    else
      rig.q.parallel_for(nd_range<1>(16, 8), user_kernel("mirror_sixteens"), mirrored, in);
    rig.q.parallel_for(1024 / bytes, user_kernel(name), out, mirrored);
  };
  check_one_launch(rig.fuse_like_unfused({out}, submit), 1);
}

TEST_CASE("A map runs where a transpose stores", "[kinds]") {
  Rig rig(GENERATE(teams, lone_items));
  for (const auto &[rows, columns] : {Size{40, 75}, Size{64, 32}, Size{1, 3}, Size{2100000, 1}}) {
    CAPTURE(rows, columns);
    const auto in = buffer_with(samples(rows * columns));
    check_one_launch(
        before_maps(rig, rows, columns,
                    [&](const auto &out) { ops::transpose(rig.q, out, in, rows, columns); }),
        2);
  }
}

TEST_CASE("A map runs where a row operation stores, however the row is shared out", "[kinds]") {
  const bool has_teams = GENERATE(true, false);
  Rig rig(has_teams ? teams : lone_items);
  // For teams: even spans, a short last span, and a row too long to hold.
  for (const std::size_t columns : {1024, 1000, 4099}) {
    CAPTURE(has_teams, columns);
    const auto in = buffer_with(samples(5 * columns));
    const auto norm = [&](const auto &out) { ops::rms_norm(rig.q, out, in, in, 5, columns); };
    const auto softmax = [&](const auto &out) { ops::softmax(rig.q, out, in, 5, columns); };
    // A lone item works in the result, so that is still stored.
    check_one_launch(before_maps(rig, 5, columns, norm), has_teams ? 2 : 1);
    check_one_launch(before_maps(rig, 5, columns, softmax), has_teams ? 2 : 1);
  }
}

TEST_CASE("A residual that is kept, an RMS norm and an activation are one launch", "[kinds]") {
  Rig rig;
  const auto x = buffer_with(samples(3072)), residual = buffer_with(samples(3072, 2));
  const auto weight = buffer_with(samples(1024, 3));
  const auto sum = poisoned(3072), out = poisoned(3072);
  check_one_launch(
      rig.fuse_like_unfused({sum, out},
                            [&] {
                              const auto normed = poisoned(3072);
                              rig.q.parallel_for(3072, user_kernel("add"), sum, x, residual);
                              ops::rms_norm(rig.q, normed, sum, weight, 3, 1024);
                              rig.q.parallel_for(3072, user_kernel("relu"), out, normed);
                            }),
      1);
}

TEST_CASE("Bias and activation run where gemm stores", "[kinds]") {
  Rig rig;
  const auto shape = GENERATE(values<ops::gemm_shape>({{1, 24, 64, false, true},
                                                       {3, 24, 64},
                                                       {12, 24, 64},
                                                       {13, 24, 70},
                                                       {9, 3, 64, false, true, 2},
                                                       {70, 131, 20}}));
  CAPTURE(shape.m, shape.n);
  const std::size_t rows = shape.batches * shape.m;
  const auto a = buffer_with(samples(rows * shape.k));
  const auto b = buffer_with(samples(shape.batches * shape.n * shape.k, 2));
  check_one_launch(
      before_maps(rig, rows, shape.n, [&](const auto &c) { ops::gemm(rig.q, c, a, b, shape); }), 2);
}

} // namespace kweld::test
