"""The work of `kweld bench --suite ops`, in PyTorch. Rows and columns mean what they do there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

HIDDEN, HEADS, SHARED_HEADS, HEAD_SIZE, INNER = 896, 14, 2, 64, 4864


@dataclass
class Workload:
    function: Callable[..., Any]
    # The arguments of each step in a burst.
    steps: list[tuple[Any, ...]]


def resident(tensor: Tensor) -> Tensor:
    """CUDA graphs then use the tensor in place, and do not copy it at each step."""
    torch._dynamo.mark_static_address(tensor)
    return tensor


def uniform(*shape: int, bound: float = 1) -> Tensor:
    return resident((torch.rand(*shape, device="cuda") * 2 - 1) * bound)


def causal_mask(side: int) -> Tensor:
    return resident(torch.full((side, side), -torch.inf, device="cuda").triu(1))


def repeated(function: Callable[..., Any], *arguments: Any) -> Workload:
    return Workload(function, [arguments] * 20)


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, weight.shape, weight, 1e-6)


def residual_norm(rows: int, columns: int) -> Workload:
    def step(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        total = x + residual
        return total, rms_norm(total, weight)

    return repeated(step, uniform(rows, columns), uniform(rows, columns), uniform(columns))


def masked_softmax(rows: int, columns: int) -> Workload:
    def step(scores: Tensor, mask: Tensor) -> Tensor:
        return torch.softmax(scores * 0.125 + mask, -1)

    scores = uniform(rows // columns, columns, columns, bound=16)
    return repeated(step, scores, causal_mask(columns))


def swiglu(rows: int, columns: int) -> Workload:
    def step(gate: Tensor, up: Tensor) -> Tensor:
        return functional.silu(gate) * up

    return repeated(step, uniform(rows, columns, bound=4), uniform(rows, columns))


def adam_step(rows: int, columns: int) -> Workload:
    """With the operations on lists that torch.optim uses, which are its fastest to compile."""
    sizes = [(1 + i * 7 % 16) * columns for i in range(rows)]

    def step(w: list[Tensor], m: list[Tensor], v: list[Tensor], g: list[Tensor]) -> None:
        torch._foreach_lerp_(m, g, 0.1)
        torch._foreach_mul_(v, 0.999)
        torch._foreach_addcmul_(v, g, g, 0.001)
        roots = torch._foreach_sqrt(v)
        torch._foreach_add_(roots, 1e-8)
        torch._foreach_addcdiv_(w, m, roots, -0.25)

    def filled(value: float) -> list[Tensor]:
        return [resident(torch.full((size,), value, device="cuda")) for size in sizes]

    weights, gradients = ([uniform(size) for size in sizes] for _ in range(2))
    return repeated(step, weights, filled(0.1), filled(0.01), gradients)


def blur_by_padding(image: Tensor) -> Tensor:
    padded = functional.pad(image[None], (1, 1, 1, 1), "replicate")[0]

    def across(band: Tensor) -> Tensor:
        return band[:, :-2] + 2 * band[:, 1:-1] + band[:, 2:]

    return across(padded[:-2]) + 2 * across(padded[1:-1]) + across(padded[2:])


def blur_by_shifting(image: Tensor) -> Tensor:
    def along(x: Tensor, axis: int) -> Tensor:
        size = x.shape[axis]
        place = torch.arange(size, device="cuda").view((-1, 1) if axis == 0 else (-1,))
        before = functional.pad(x, (0, 0, 1, -1) if axis == 0 else (1, -1))
        after = functional.pad(x, (0, 0, -1, 1) if axis == 0 else (-1, 1))
        return torch.where(place == 0, x, before) + 2 * x + torch.where(place == size - 1, x, after)

    return along(along(image, 1), 0)


def blur_threshold(rows: int, columns: int) -> Workload:
    """Each size gets the form that compiles to the faster code: at 8192 they are 12 times apart."""
    blur = blur_by_shifting if rows > 1024 else blur_by_padding

    def step(image: Tensor) -> Tensor:
        blurred = blur(image) * 0.0625
        return torch.where(blurred > 0.5, blurred, 0)

    return repeated(step, resident(torch.randint(256, (rows, columns), device="cuda") / 256))


class Layer:
    """Its cache has a fixed size and a mask, so that one graph serves every length."""

    def __init__(self, capacity: int) -> None:
        def matrix(outputs: int, inputs: int) -> Tensor:
            return uniform(outputs, inputs, bound=3 / inputs**0.5)

        shared = SHARED_HEADS * HEAD_SIZE
        self.norms = uniform(HIDDEN), uniform(HIDDEN)
        self.projections = [(matrix(n, HIDDEN), uniform(n)) for n in (HIDDEN, shared, shared)]
        self.output, self.down = matrix(HIDDEN, HIDDEN), matrix(HIDDEN, INNER)
        self.gate, self.up = matrix(INNER, HIDDEN), matrix(INNER, HIDDEN)
        self.keys, self.values = (uniform(SHARED_HEADS, capacity, HEAD_SIZE) for _ in range(2))
        self.mask = causal_mask(capacity)
        rates = 1e6 ** (-torch.arange(0, HEAD_SIZE, 2, device="cuda") / HEAD_SIZE)
        angles = torch.arange(capacity, device="cuda")[:, None] * rates.repeat(2)
        self.cos, self.sin = resident(angles.cos()), resident(angles.sin())

    def rotate(self, x: Tensor, positions: Tensor) -> Tensor:
        low, high = x.chunk(2, -1)
        return x * self.cos[positions] + torch.cat((-high, low), -1) * self.sin[positions]

    def step(self, x: Tensor, positions: Tensor) -> Tensor:
        tokens = len(x)
        normed = rms_norm(x, self.norms[0])
        query, key, value = (
            functional.linear(normed, matrix, bias).view(tokens, -1, HEAD_SIZE).transpose(0, 1)
            for matrix, bias in self.projections
        )
        self.keys[:, positions] = self.rotate(key, positions)
        self.values[:, positions] = value
        queries = self.rotate(query, positions).reshape(SHARED_HEADS, -1, HEAD_SIZE)
        scores = (queries @ self.keys.mT).view(HEADS, tokens, -1) * 0.125 + self.mask[positions]
        mixed = torch.softmax(scores, -1).view(SHARED_HEADS, queries.shape[1], -1) @ self.values
        merged = mixed.view(HEADS, tokens, HEAD_SIZE).transpose(0, 1).reshape(tokens, HIDDEN)
        middle = functional.linear(merged, self.output) + x
        normed = rms_norm(middle, self.norms[1])
        gate, up = functional.linear(normed, self.gate), functional.linear(normed, self.up)
        return functional.linear(functional.silu(gate) * up, self.down) + middle


def prefill(rows: int, columns: int) -> Workload:
    positions = resident(torch.arange(rows, device="cuda"))
    return repeated(Layer(rows).step, uniform(rows, columns), positions)


def decode(rows: int, columns: int) -> Workload:
    steps = [
        (torch.rand(1, columns, device="cuda"), torch.tensor([position], device="cuda"))
        for position in range(rows)
    ]
    return Workload(Layer(rows).step, steps)


def copy(rows: int, columns: int) -> Workload:
    return repeated(Tensor.copy_, uniform(rows, columns), uniform(rows, columns))


BY_NAME: dict[str, Callable[[int, int], Workload]] = {
    "residual + RMS norm": residual_norm,
    "masked softmax": masked_softmax,
    "SwiGLU": swiglu,
    "Adam": adam_step,
    "blur + threshold": blur_threshold,
    "decoder, prefill": prefill,
    "decoder, one token": decode,
}
