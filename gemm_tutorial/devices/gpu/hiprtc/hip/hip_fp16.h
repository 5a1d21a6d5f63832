// Built into hiprtc, or declared in hip/hip_runtime.h.
