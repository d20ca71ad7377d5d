"""The optimiser and the thread limit for training networks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

MOMENTUM = 0.6
FILTER_LEARNING_RATE = 0.2
WARM_UP_SHARE = 0.15


class MuonAdamOptimiser:
    """Muon for convolution filters and AdamW for other weights, with learning rates that decay to zero.

    Muon (Keller Jordan and others, 2024) orthogonalises each update, and converges in far fewer steps.
    PyTorch's implementation accepts only matrices and computes in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, network: nn.Module, step_count: int, learning_rate: float) -> None:
        self.step_count = step_count
        self.learning_rate = learning_rate
        self.filter_velocities = {
            weight: torch.zeros_like(weight) for weight in network.parameters() if weight.ndim == 4
        }
        other_weights: Iterable[Tensor] = (weight for weight in network.parameters() if weight.ndim < 4)
        self.adam = torch.optim.AdamW(other_weights, weight_decay=0.1, fused=True)

    @torch.no_grad()
    def step(self, step_index: int) -> None:
        """Update the weights from their gradients, at the learning rate of `step_index`."""
        decay = 1 - step_index / self.step_count
        warm_up = (step_index + 1) / (WARM_UP_SHARE * self.step_count)
        self.adam.param_groups[0]["lr"] = self.learning_rate * min(warm_up, decay / (1 - WARM_UP_SHARE))
        self.adam.step()
        for weight, velocity in self.filter_velocities.items():
            assert weight.grad is not None
            velocity.mul_(MOMENTUM).add_(weight.grad)
            direction = _orthogonalise_matrix(weight.grad.add(velocity, alpha=MOMENTUM).flatten(1))
            # Batch normalisation ignores the filters' norm, so fixing it keeps the effective rate constant.
            weight.mul_(len(weight) ** 0.5 / weight.norm())
            weight.sub_(direction.reshape(weight.shape), alpha=FILTER_LEARNING_RATE * decay)


@contextmanager
def limit_torch_threads(thread_count: int) -> Iterator[None]:
    """Limit PyTorch to `thread_count` threads until the block exits."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(thread_count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)


def _orthogonalise_matrix(matrix: Tensor) -> Tensor:
    """Apply three Newton–Schulz iterations, which move every singular value of `matrix` towards 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise_matrix(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(3):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
