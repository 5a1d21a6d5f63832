// Built into hiprtc.
