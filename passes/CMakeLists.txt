kweld_library(kweld_passes
  SOURCES
    analysis/affine.cpp
    analysis/barriers.cpp
    analysis/clipped_tiles.cpp
    analysis/constancy.cpp
    analysis/coverage.cpp
    analysis/dependence.cpp
    analysis/effects.cpp
    analysis/element_map.cpp
    analysis/form_reader.cpp
    analysis/index_analysis.cpp
    analysis/proof.cpp
    analysis/scope.cpp
    analysis/summary.cpp
    analysis/tiling.cpp
    analysis/uniform.cpp
    analysis/witness.cpp
    arithmetic.cpp
    attach_map.cpp
    bind_arguments.cpp
    bind_range.cpp
    builtin_table.cpp
    builtins.cpp
    canonicalize_addresses.cpp
    collect_parameters.cpp
    contract_products.cpp
    elide_stores.cpp
    flatten_grid_stride.cpp
    forward_stores.cpp
    fuse_bodies.cpp
    hide_operands.cpp
    hoist_loads.cpp
    inline_producer.cpp
    internalize.cpp
    join_neighbours.cpp
    lower_builtins.cpp
    mangling.cpp
    narrow_increments.cpp
    pin_arithmetic.cpp
    pin_loads.cpp
    propagate_constants.cpp
    registry.cpp
    rules.cpp
    schedule.cpp
    settle_branches.cpp
    shift_items.cpp
    simplify_ids.cpp
    split_offsets.cpp
    trim_range.cpp
    vocabulary.cpp
  DEPS kweld_model deps::llvm_headers)
# Parsing LLVM's headers takes longer than compiling a pass.
set_target_properties(kweld_passes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
set_source_files_properties(pin_arithmetic.cpp rules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

kweld_library(kweld_opt_plugin MODULE SOURCES plugin.cpp DEPS kweld_passes)
