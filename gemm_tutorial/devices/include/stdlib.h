#pragma once
#include <hip/hip_runtime.h>

// For host code, which is checked but never run.
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
void* malloc(size_t);
void* calloc(size_t, size_t);
void free(void*);
[[noreturn]] void exit(int);
int atoi(const char*);
int rand();
void srand(unsigned);
