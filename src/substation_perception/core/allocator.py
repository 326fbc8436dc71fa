"""Keeps image-sized buffers on the heap."""

import ctypes
import platform

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3


def keep_buffers(megabytes: int) -> None:
    """glibc hands every large buffer back to the kernel, and each frame then pays for fresh pages. Stop that."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_THRESHOLD, megabytes << 19)
        libc.mallopt(TRIM_THRESHOLD, megabytes << 20)
