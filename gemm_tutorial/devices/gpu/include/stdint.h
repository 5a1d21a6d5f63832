// The types are declared by hip/hip_runtime.h, which every kernel gets.
