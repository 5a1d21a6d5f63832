// Built into hiprtc, in releases after ROCm 6.3.
