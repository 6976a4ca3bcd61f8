// An OpenCL layer that lies next to the driver and adds up the time that each thread spends there.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Puts the layer beneath all others. Call it before the first OpenCL call.
__attribute__((visibility("default"))) void install_stopwatch(void);

// Of the calling thread, with the stopwatch's own cost. It stays 0 if the loader ignores layers.
__attribute__((visibility("default"))) double seconds_in_driver(void);

#ifdef __cplusplus
}
#endif
