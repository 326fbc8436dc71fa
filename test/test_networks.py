"""The modules against slow transcriptions of the papers' equations."""

from itertools import product

import numpy as np
import pytest
import torch
from torch.nn import functional

from substation_perception.networks.dmwa import DMWA
from substation_perception.networks.hazard_modules import AAFM, MSLFE
from substation_perception.training.box_loss import illumination_weights
from substation_perception.training.mask_loss import attention_smoothness, dice


@pytest.fixture(autouse=True)
def no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def window_attention(x, branch):
    m, (height, width, channels) = branch.window, x.shape
    padded = torch.tensor(np.pad(x.numpy(), ((0, -height % m), (0, -width % m), (0, 0)), "reflect"))
    out, cells, size = torch.zeros_like(padded), list(product(range(m), repeat=2)), channels // branch.heads
    index = torch.tensor([[(a - c + m - 1) * (2 * m - 1) + b - d + m - 1 for c, d in cells] for a, b in cells])
    for top, left, head in product(range(0, len(padded), m), range(0, padded.shape[1], m), range(branch.heads)):
        tokens, part = padded[top : top + m, left : left + m].reshape(m * m, -1), slice(head * size, (head + 1) * size)
        q, k, v = (tokens @ weight[part].T for weight in branch.qkv.weight.chunk(3))
        attention = (q @ k.T / size**0.5 + branch.bias.weight[index, head]).softmax(1)
        out[top : top + m, left : left + m, part] = (attention @ v).reshape(m, m, -1)
    return out[:height, :width]


@pytest.mark.parametrize("size", [(8, 11), (2, 3), (1, 1)])
def test_dmwa_is_equations_1_to_8(size):
    module, batch = DMWA(8), torch.randn(2, 8, *size)
    for branch in module.branches:
        branch.bias.weight.normal_()
    x = batch[1].permute(1, 2, 0)
    alpha = (module.window_weights.weight @ x.mean((0, 1))).softmax(0)
    features = [window_attention(x, branch) for branch in module.branches]
    gates = module.gate(torch.cat(features, 2)).sigmoid()
    expected = sum(alpha[i] * gates[..., i : i + 1] * features[i] for i in range(3))
    torch.testing.assert_close(module(batch)[0][1].permute(1, 2, 0), expected)


def test_ms_lfe_and_aafm_are_equations_6_to_15():
    scales, attention, f2 = MSLFE(3), AAFM(96), torch.randn(1, 3, 16, 20)
    scales.scale_weights.normal_()
    attention.attention.normal_()
    f6 = torch.cat(
        [
            w * functional.conv2d(f2, layer.weight, layer.bias, padding=k // 2).relu()
            for w, layer, k in zip(scales.scale_weights, scales.scales, (3, 7, 15), strict=True)
        ],
        1,
    )
    f7 = f6.reshape(96, 8, 2, 10, 2).amax((2, 4))
    f8 = f7 * f7.mean((1, 2)).sigmoid()[:, None, None]
    f9 = f8 + 0.2 * attention.local(f8)
    f10 = f9 * (f9.mean((1, 2)) * attention.attention.flatten()).sigmoid()[:, None, None]
    torch.testing.assert_close(attention(scales(f2))[0], f10)


def test_the_losses_terms():
    truth, guess = torch.tensor([[1.0, 1, 0, 0]]), torch.tensor([[1.0, 0, 1, 0]])
    assert dice(guess, truth, 0).item() == 0.5
    assert attention_smoothness([[torch.zeros(3, 3)], [torch.full((3, 3), 2.0)]]).item() == 36
    intensity = torch.zeros(1, 20, 20, dtype=torch.uint8)
    intensity[0, 15, 15] = 255
    boxes = torch.tensor([[0.0, 0, 9, 9], [10, 10, 30, 30]])
    assert illumination_weights(intensity, torch.zeros(2, dtype=torch.long), boxes).tolist() == [1, 1.5]
