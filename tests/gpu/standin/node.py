"""The state of the pretend machine in one process, and the entry from C."""

import ctypes
import inspect
import json
import os
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path

import numpy as np

# Annotations of the libraries' functions. A parameter without one is 64 bits wide.
Int, Unsigned = ctypes.c_int32, ctypes.c_uint32

SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONFIGURATION = 0, 1, 2, 9
NO_DEVICE, INVALID_DEVICE, NO_BINARY, NOT_FOUND, NOT_READY = 100, 101, 209, 500, 600
ILLEGAL_ADDRESS, LAUNCH_FAILURE = 700, 719

DEFAULTS = {
    "cards": [["AMD Instinct MI300X", "gfx942:sramecc+:xnack-"]],
    "version": 60342134,  # from 7.0, a fault is an error code and not an abort
    "memory": 2**32,
    "fail": {},  # function: the status that it returns
    "simulate": True,  # or else a kernel just takes a moment
    "log": None,  # a file that gets a line for each kernel run
}
FIRST_ADDRESS = 0x7A5 << 36  # device addresses are unlike the host's, and unlike any data


class Failure(Exception):
    """Carries the status for the function to return."""


class Node:
    def __init__(self):
        self.settings = DEFAULTS | json.loads(os.environ.get("STANDIN_SETTINGS", "{}"))
        self.card = 0
        self.memory = {}  # by first address
        self.next_address = FIRST_ADDRESS
        self.handles = {}
        self.queue = []  # nothing runs until something waits for it
        self.clock = 0.0
        self.launches = 0
        self.timing = False  # whether an event was recorded since the last wait
        self.poisoned = False

    def allocate(self, nbytes):
        if nbytes > self.free_bytes():
            raise Failure(OUT_OF_MEMORY)
        address = self.next_address
        self.next_address += (nbytes + 0x1FFF) & ~0xFFF
        self.memory[address] = np.zeros(nbytes, np.uint8)  # takes no room until it is written
        self.memory[address][:4096] = 0xCD
        return address

    def free_bytes(self):
        # Modules and events count too, so that any leak shows here.
        used = sum(map(len, self.memory.values())) + 4096 * len(self.handles)
        return self.settings["memory"] - used - 2**28  # the runtime keeps some for itself

    def find(self, address):
        """The allocation that holds an address, and the offset in it."""
        for first, contents in self.memory.items():
            if first <= address <= first + len(contents):
                return first, address - first
        raise Failure(INVALID_VALUE)

    def view(self, address, nbytes):
        first, offset = self.find(address)
        if offset + nbytes > len(self.memory[first]):
            raise Failure(INVALID_VALUE)
        return self.memory[first][offset : offset + nbytes]

    def new_handle(self, value):
        self.handles[id(value)] = value
        return id(value)

    def wait(self):
        while self.queue and not self.poisoned:
            self.queue.pop(0)()
        self.timing = False
        if self.poisoned:
            raise Failure(ILLEGAL_ADDRESS)


node = Node()


def call(library, name, arguments):
    if name in node.settings["fail"]:
        return node.settings["fail"][name]
    function, types = _function(library, name)
    words = (ctypes.c_uint64 * len(types)).from_address(arguments)
    try:
        function(*(kind(word).value for kind, word in zip(types, words, strict=True)))
    except Failure as failure:
        return failure.args[0]
    return SUCCESS


@cache
def _function(library, name):
    function = getattr(import_module(f"standin.{library}"), name)
    parameters = inspect.signature(function).parameters
    return function, [function.__annotations__.get(each, ctypes.c_uint64) for each in parameters]


def store(address, value, kind=ctypes.c_uint64):
    kind.from_address(address).value = value


def host(address, nbytes):
    return np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(address))


def assembly_file(code):
    """Where the wrapper of hiprtc leaves the assembly that a code object was made from."""
    return Path(os.environ["STANDIN_ASSEMBLY"], f"{sha256(code).hexdigest()}.s")
