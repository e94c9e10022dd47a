"""Run it on a machine with a GPU: python3 test.py target/debug/libscale.so"""

import os
import sys

import torch

from scale import Scale

scale = Scale(os.path.abspath(sys.argv[1]))


def assert_all(x, value):
    assert bool((x == value).all()), x


def assert_refused(call, words):
    try:
        call()
    except RuntimeError as error:
        assert words in str(error), error
        print("as it should be,", error)
    else:
        raise AssertionError("it was accepted")


# The large tensor spans several mappings if PyTorch's segments are expandable.
for length in [0, 1000, 50_000_000]:
    x = torch.ones(length, device="cuda")
    scale(x, 3)
    assert_all(x, 3)

scale(x[5:7], 2)
assert x[4:8].tolist() == [3, 6, 6, 3]

# On any other stream, the kernel would run before the slow work that fills the tensor.
x = torch.zeros(1000, device="cuda")
x.fill_(0)
torch.cuda.synchronize()
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda._sleep(200_000_000)
    x.fill_(2)
    scale(x, 3)
    assert_all(x, 6)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = x + x
    scale(doubled, 2)
graph.replay()
assert_all(doubled, 24)

assert_refused(lambda: scale(torch.ones(1000), 3), "copy it to the GPU")
assert_refused(lambda: scale(torch.ones(1000).pin_memory(), 3), "on the host")

weights = torch.ones(1000, device="cuda", requires_grad=True)
assert_refused(lambda: scale(weights * 2, 3), "requires a gradient")
loss = (weights * x).sum()
scale(x, 3)
assert_refused(loss.backward, "modified by an inplace operation")
with torch.inference_mode():
    scale(x + x, 3)
print("the results are right on PyTorch's tensors and streams")
