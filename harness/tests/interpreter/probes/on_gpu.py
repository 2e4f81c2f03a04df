"""python on_gpu.py FOLDER: runs each NAME.cubin's NAME.launches on GPU 0, and writes NAME.replies.

It needs only Python and a driver, and replies as runner.cpp does.
"""

import ctypes
import lzma
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_POINTER, _SIZE = ctypes.c_uint64, ctypes.c_size_t


def read_reply(stream, size):
    """The output's bytes, or the words that say why there are none."""
    line = stream.readline().decode().strip()
    return stream.read(size) if line == "ok" else line or "no reply"


def _answer(cubin, lines):
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        if status := getattr(driver, name)(*arguments):
            sys.exit(f"{name} gave error {status}")

    context, module, function = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", ctypes.byref(module), cubin.encode())
    for line in lines:
        kernel, *numbers, cases = line.split()
        *shape, size, extra = map(int, numbers)
        address, output, data = _POINTER(), _POINTER(), bytes.fromhex(cases)
        call("cuModuleGetGlobal_v2", ctypes.byref(address), None, module, b"cases")
        call("cuMemcpyHtoD_v2", address, data, _SIZE(len(data)))
        call("cuMemAlloc_v2", ctypes.byref(output), _SIZE(size))
        call("cuMemsetD8_v2", output, 0, _SIZE(size))
        call("cuModuleGetFunction", ctypes.byref(function), module, kernel.encode())
        values = (output, _POINTER(extra))
        arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))
        call("cuLaunchKernel", function, *shape, None, arguments, None)
        if status := driver.cuCtxSynchronize():
            sys.stdout.buffer.write(f"error {status}\n".encode())
            return
        result = ctypes.create_string_buffer(size)
        call("cuMemcpyDtoH_v2", result, output, _SIZE(size))
        sys.stdout.buffer.write(b"ok\n" + result.raw)


def _run(cubin):
    """An error spoils the process, so the launches after it go to another."""
    lines = lzma.decompress(cubin.with_suffix(".launches").read_bytes()).decode().splitlines()
    faults = [[line] for line in lines if line.startswith("fault_")]
    replies = b""
    for group in (lines[: len(lines) - len(faults)], *faults):
        command = [sys.executable, __file__, "--answer", cubin]
        text = "\n".join(group).encode()
        replies += subprocess.check_output(command, input=text, timeout=60)
    cubin.with_suffix(".replies").write_bytes(lzma.compress(replies, preset=1))


def main(folder):
    query = ["nvidia-smi", "-i", "0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    (folder / "gpu").write_bytes(subprocess.check_output(query))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(_run, folder.glob("*.cubin")))


if __name__ == "__main__":
    if sys.argv[1] == "--answer":
        _answer(sys.argv[2], sys.stdin)
    else:
        main(Path(sys.argv[1]))
