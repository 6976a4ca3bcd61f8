kweld_library(kweld_command SOURCES command.cpp wording.cpp DEPS kweld_support PRIVATE_DEPS deps::cli11)
# Optimizing CLI11 takes long and gains nothing.
target_compile_options(kweld_command PRIVATE -O0)

kweld_library(kweld_child SOURCES layered/child.cpp layered/group_witness.cpp layered/signal_relay.cpp
  DEPS kweld_support)
kweld_library(kweld_local_server SOURCES bench/local_server.cpp DEPS kweld_child)

kweld_executable(kweld_cli OUTPUT_NAME kweld
  SOURCES
    bench_command.cpp
    cache_command.cpp
    completion_command.cpp
    config_command.cpp
    demo_command.cpp
    devices_command.cpp
    doctor_command.cpp
    environment_check.cpp
    explain_command.cpp
    fuse_command.cpp
    main.cpp
    manual_command.cpp
    output_file.cpp
    replay_command.cpp
    run_command.cpp
    tune_command.cpp
    tuner.cpp
    bench/cache_suite.cpp
    bench/chain.cpp
    bench/chain8_suite.cpp
    bench/client_list.cpp
    bench/clients_suite.cpp
    bench/compile_suite.cpp
    bench/decoder.cpp
    bench/decoder_reference.cpp
    bench/frame.cpp
    bench/memory_suite.cpp
    bench/ops_suite.cpp
    bench/plain_chain.cpp
    bench/process_memory.cpp
    bench/program.cpp
    bench/workloads.cpp
    fuse/job_file.cpp
    fuse/json_input.cpp
    layered/explanation.cpp
    layered/explanation_page.cpp
    layered/kernel_labels.cpp
    layered/layered_run.cpp
    layered/loader.cpp
  DEPS
    kweld::kweld
    kweld_child
    kweld_command
    kweld_devices
    kweld_execute
    kweld_local_server
    deps::json)
target_compile_definitions(kweld_cli PRIVATE KWELD_VERSION="${PROJECT_VERSION}"
                                             KWELD_OPENCL_LOADER="${KWELD_OPENCL_LOADER}")
