"""Network architectures. A signal is treated as an image of height 1, so both use 2-D layers."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

# The cost of normalising, rectifying and pooling one activation, in multiplications.
OPERATIONS_PER_ACTIVATION = 100
# Python's overhead for each weighted layer in one training step, in multiplications.
OPERATIONS_PER_LAYER = 80_000_000


def build_perceptron(
    input_count: int, hidden: tuple[int, ...], output_count: int, dropout: float
) -> nn.Module:
    """Build an MLP with a ReLU layer and dropout for each width in `hidden`."""
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(input_count, width), nn.ReLU(), nn.Dropout(dropout)]
        input_count = width
    return nn.Sequential(*layers, nn.Linear(input_count, output_count))


def build_image_network(
    shape: tuple[int, ...], output_count: int, width: int, *, keep_position: bool
) -> nn.Module:
    """Build a CNN whose blocks halve the image and double the channels, down to about 4 × 4 pixels."""
    channel_count, row_count, column_count = shape
    depth = max(2, round(math.log2(row_count * column_count) / 2) - 2)
    layers: list[nn.Module] = []
    for block in range(depth):
        filter_count = max(width // 4, 4 * width >> (depth - 1 - block))
        layers += _build_convolution_block(channel_count, filter_count, (3, 3), pool=(2, 2))
        if block >= depth - 2:
            layers += _build_convolution_block(filter_count, filter_count, (3, 3))
        channel_count = filter_count
    return _add_head(layers, shape, output_count, keep_position=keep_position)


def build_signal_network(
    shape: tuple[int, ...], output_count: int, width: int, *, keep_position: bool
) -> nn.Module:
    """Build a CNN of a filter bank and two convolution blocks."""
    channel_count, _, length = shape
    filter_bank = FilterBank(channel_count, 2 * width, length)
    layers = [
        filter_bank,
        nn.BatchNorm2d(filter_bank.output_channel_count),
        *_build_convolution_block(filter_bank.output_channel_count, 2 * width, (1, 3), pool=(1, 2)),
        *_build_convolution_block(2 * width, 2 * width, (1, 3)),
    ]
    return _add_head(layers, shape, output_count, keep_position=keep_position)


class FilterBank(nn.Module):
    """Learnt filters, pooled into about FRAME_COUNT frames of log energy, peaks and the signal's mean.

    The energy of vibration and sound varies by orders of magnitude, which ReLU layers alone learn slowly.
    """

    FRAME_COUNT = 16
    TAP_COUNT = 21

    def __init__(self, channel_count: int, filter_count: int, length: int) -> None:
        super().__init__()
        stride = max(1, length // 256)
        tap_count = self.TAP_COUNT * stride | 1
        self.filters = nn.Conv2d(
            channel_count, filter_count, (1, tap_count), (1, stride), (0, tap_count // 2), bias=False
        )
        self.frame_size = (1, max(1, length // stride // self.FRAME_COUNT))
        self.peak_filter_count = filter_count // 4
        self.output_channel_count = filter_count + self.peak_filter_count + channel_count

    def forward(self, signals: Tensor) -> Tensor:
        filtered = self.filters(signals - signals.mean(dim=3, keepdim=True))
        energy = functional.avg_pool2d(filtered * filtered, self.frame_size)
        peaks = functional.max_pool2d(filtered[:, : self.peak_filter_count], self.frame_size)
        frame_means = functional.adaptive_avg_pool2d(signals, (1, energy.shape[3]))
        return torch.cat([torch.log(energy + 1e-4), peaks, frame_means], dim=1)


def count_training_operations(network: nn.Module, shape: tuple[int, ...], batch_size: int) -> int:
    """Estimate the floating-point operations of a forward and backward pass over samples of `shape`."""
    layer_costs = []

    def record_cost(layer: nn.Module, _inputs: object, output: Tensor) -> None:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            sample_cost = 6 * output.numel() * (layer.weight[0].numel() + OPERATIONS_PER_ACTIVATION)
            layer_costs.append(batch_size * sample_cost + OPERATIONS_PER_LAYER)

    hooks = [layer.register_forward_hook(record_cost) for layer in network.modules()]
    _run_dummy_forward(network, shape)
    for hook in hooks:
        hook.remove()
    return sum(layer_costs)


def _build_convolution_block(
    in_channels: int, out_channels: int, kernel: tuple[int, int], pool: tuple[int, int] | None = None
) -> list[nn.Module]:
    # Pooling comes first, so that normalisation and ReLU process fewer values.
    pooling = [nn.MaxPool2d(pool, ceil_mode=True)] if pool else []
    convolution = nn.Conv2d(
        in_channels, out_channels, kernel, padding=(kernel[0] // 2, kernel[1] // 2), bias=False
    )
    return [convolution, *pooling, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True)]


def _add_head(
    layers: list[nn.Module], shape: tuple[int, ...], output_count: int, *, keep_position: bool
) -> nn.Module:
    """Append a linear output layer to `layers`, after global pooling unless `keep_position` is set."""
    last_layer = nn.Dropout(0.3) if keep_position else nn.AdaptiveAvgPool2d(1)
    body = nn.Sequential(*layers, last_layer, nn.Flatten())
    return nn.Sequential(*body, nn.Linear(_run_dummy_forward(body, shape).shape[1], output_count))


@torch.no_grad()
def _run_dummy_forward(network: nn.Module, shape: tuple[int, ...]) -> Tensor:
    return network.eval()(torch.zeros(1, *shape))
