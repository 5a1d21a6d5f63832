// A library whose functions all call functions of the same name in Python. The process that loads
// it is a Python process already. Each name comes from a line FORWARD(module, name) in names.h.
typedef unsigned long long word;

extern int PyGILState_Ensure(void);
extern void PyGILState_Release(int);
extern void* PyImport_ImportModule(const char*);
extern void* PyObject_CallMethod(void*, const char*, const char*, ...);
extern long PyLong_AsLong(void*);
extern void PyErr_Print(void);

static int forward(const char* module, const char* name, word* arguments) {
    int state = PyGILState_Ensure();
    void* node = PyImport_ImportModule("standin.node");
    void* result = node ? PyObject_CallMethod(node, "call", "ssK", module, name, arguments) : 0;
    if (!result) PyErr_Print(), __builtin_trap();
    int status = PyLong_AsLong(result);
    PyGILState_Release(state);
    return status;
}

// Every argument is an integer or a pointer, and the longest list (hipblasGemmEx) has 19. Where a
// caller passes fewer, the rest are whatever lies in its registers and stack, and go unused.
#define FORWARD(module, name)                                                                  \
    int name(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j,   \
             word k, word l, word m, word n, word o, word p, word q, word r, word s) {         \
        word arguments[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s};          \
        return forward(#module, #name, arguments);                                             \
    }

#include "names.h"
