"""PP-OCR's recogniser, run by PyTorch from its ONNX graph, so that it can be trained further."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn import functional

from training.network import Network


def _padded(x):
    """ONNX's SAME_UPPER, which this model uses only for 2x2 kernels."""
    return functional.pad(x, (0, 1, 0, 1))


def _convolve(x, kernel, bias, *, auto_pad, strides, group, pads=(0, 0), **_):
    if kernel.shape[2:] == (1, 1):  # as a product it is faster
        return functional.linear(x.permute(0, 2, 3, 1), kernel.flatten(1), bias).permute(0, 3, 1, 2)
    x = _padded(x) if auto_pad == b"SAME_UPPER" else x
    return functional.conv2d(x, kernel, bias, strides, pads[:2], 1, group)


def _normalise(x, gain, bias, *, epsilon, **_):
    return functional.layer_norm(x.float(), gain.shape, gain, bias, epsilon)


def _slice(x, starts, ends, axes, _steps=None):
    return x[(slice(None),) * int(axes) + (slice(int(starts), int(ends)),)]


def _reshape(x, shape):
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape.tolist())])


OPERATORS = {
    "Add": torch.add,
    # As in the 8-bit model, a mean over however many rows there are lets a strip be of any height.
    "AveragePool": lambda x, **_: functional.avg_pool2d(x.mean(2, keepdim=True), (1, 2)),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _convolve,
    "FusedMatMul": lambda x, y, *, alpha, **_: alpha * x @ y,
    "Gelu": functional.gelu,
    "HardSigmoid": lambda x, *, alpha, beta: (alpha * x + beta).clamp(0, 1),
    "LayerNormalization": _normalise,
    "MatMul": torch.matmul,
    "MaxPool": lambda x, **_: functional.max_pool2d(_padded(x), 2, 1),
    "Mul": torch.mul,
    "QuickGelu": lambda x, *, alpha: x * torch.sigmoid(alpha * x),
    "ReduceMean": lambda x, *, axes, keepdims: x.mean(axes, keepdim=bool(keepdims)),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Shape": lambda x: torch.tensor(x.shape),
    "SimplifiedLayerNormalization": lambda x, gain, *, epsilon, **_: functional.rms_norm(
        x.float(), gain.shape, gain, epsilon
    ),
    "SkipLayerNormalization": lambda x, skip, gain, bias, offset, *, epsilon: _normalise(
        x + skip + offset, gain, bias, epsilon=epsilon
    ),
    "Slice": _slice,
    "Softmax": lambda x, *, axis: x.softmax(axis),
    "Squeeze": lambda x, *, axes: x.squeeze(axes),
    "Sub": torch.sub,
    "Transpose": lambda x, *, perm: x.permute(perm),
}


class Differentiable(nn.Module):
    """What is learnt is each weight's change, relative to the size of the weights around it.

    One learning rate then suits all layers, and weight decay draws them back to the original.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        network = Network(path)
        self._model = network.model
        self._weights = {name: torch.tensor(each) for name, each in network.weights.items()}
        *self._nodes, product, addition, _ = network.nodes
        classifier = product.inputs[1], addition.inputs[1]
        self.matrix, self.bias = (self._weights[name] for name in classifier)
        self._sizes = {
            name: _size_of(weight)
            for name, weight in self._weights.items()
            if weight.is_floating_point() and name not in classifier
        }
        self.changes = nn.ParameterList(torch.zeros_like(self._weights[n]) for n in self._sizes)

    @property
    def alphabet(self) -> list[str]:
        listed = {entry.key: entry.value for entry in self._model.metadata_props}["character"]
        return ["", *listed.strip("\n").split("\n"), " "]

    def forward(self, batch, original=False):
        """The hidden numbers of each step, from which `matrix` and `bias` score the classes."""
        values = {"x": batch} | self._weights | ({} if original else self._changed())
        with torch.autocast("cpu", torch.bfloat16):
            for node in self._nodes:
                inputs = (values[name] for name in node.inputs)
                values[node.output] = OPERATORS[node.kind](*inputs, **node.options)
        return values[self._nodes[-1].output].float()

    def save(self, path: Path) -> None:
        changed = self._changed()
        for stored in self._model.graph.initializer:
            if stored.name in changed:
                weight = changed[stored.name].detach().numpy()
                stored.CopyFrom(numpy_helper.from_array(weight, stored.name))
        onnx.save(self._model, path)

    def _changed(self):
        return {
            name: torch.addcmul(self._weights[name], size, change)
            for (name, size), change in zip(self._sizes.items(), self.changes, strict=True)
        }


def _size_of(weight):
    return weight.square().mean((1, 2, 3) if weight.ndim == 4 else None, keepdim=True).sqrt()
