"""The Python side of the library that `cargo build -p pytorch` makes."""

import ctypes

import torch


class Scale:
    def __init__(self, library):
        self.call = ctypes.CDLL(library).scale_f32
        size, pointer = ctypes.c_size_t, ctypes.c_void_p
        self.call.argtypes = [size, pointer, pointer, size, ctypes.c_float]
        self.call.restype = ctypes.c_char_p

    def __call__(self, x, by):
        """Multiplies `x` by `by` in place, on the current stream of its GPU."""
        # The library sees only an address and a length, and asks the driver where those lie.
        if x.dtype != torch.float32 or not x.is_contiguous():
            raise TypeError("the tensor must be a contiguous one of float32")
        # The GPU can reach pinned memory, but PyTorch would read it without waiting for the kernel.
        if x.is_pinned():
            raise RuntimeError("the tensor is on the host; copy it to the GPU")
        # Autograd would not see the change, and would give wrong gradients.
        if x.requires_grad and torch.is_grad_enabled():
            raise RuntimeError("the tensor requires a gradient")
        torch.autograd.graph.increment_version(x)
        # The library leaves its GPU current, and this block changes back.
        with torch.cuda.device_of(x):
            stream = torch.cuda.current_stream()
            error = self.call(stream.device_index, stream.cuda_stream, x.data_ptr(), x.numel(), by)
        if error:
            raise RuntimeError(error.decode())
