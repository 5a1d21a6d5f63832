#pragma once
#include <hip/hip_runtime.h>

// For host code, which is checked but never run.
struct FILE;
extern FILE *stdout, *stderr;
int fprintf(FILE*, const char*, ...);
int puts(const char*);
