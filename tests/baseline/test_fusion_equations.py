"""The fusion segmenter's attention and losses, against their equations written out in loops."""

import math
from itertools import permutations, product

import numpy as np
import pytest

pytestmark = pytest.mark.full


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cross_entropy(chance, target):
    return -(target * np.log(chance) + (1 - target) * np.log(1 - chance))


def softmax(rows):
    return np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True)


def bilinear(image, x, y):
    """Whole coordinates are the centres of pixels, and the border repeats."""
    x, y = np.clip(x, 0, image.shape[1] - 1), np.clip(y, 0, image.shape[0] - 1)
    rows, columns = np.indices(image.shape)
    return (image * (1 - abs(columns - x)).clip(0) * (1 - abs(rows - y)).clip(0)).sum()


def enlarged(image, times):
    rows, columns = ((np.arange(side * times) + 0.5) / times - 0.5 for side in image.shape)
    return np.array([[bilinear(image, x, y) for x in columns] for y in rows])


def test_attention_is_equations_1_and_2(torch):
    from baseline.fusion.encoder import CrossModalAttention

    attention = CrossModalAttention()
    inputs = torch.randn(2, 6, 4), torch.randn(2, 6, 4), torch.rand(2, 6, 1) < 0.6

    texture, motion = attention(*inputs)

    tau = 6 * math.exp(attention.log_temperature.item())
    for n, (f_i, f_e, f_em) in enumerate(zip(*(one.numpy() for one in inputs), strict=True)):
        f_t = (f_e * f_em) @ softmax(f_i.T @ (f_e * f_em) / tau) + f_i
        f_m = f_i @ softmax((f_e * f_em).T @ f_i / tau) + f_e
        assert texture[n].detach().numpy() == pytest.approx(f_t, abs=1e-5)
        assert motion[n].detach().numpy() == pytest.approx(f_m, abs=1e-5)
    texture.square().sum().backward()
    assert attention.log_temperature.grad != 0


def test_the_contrastive_loss_is_equation_3(torch):
    from baseline.fusion.losses import contrastive

    texture, motion = torch.randn(2, 3, 2, 5)

    def score(a, b):
        return math.exp(a @ b / a.norm() / b.norm() / 0.2)

    expected = 0
    for b in range(3):
        fc = sum(score(f[b, 1], f[b, 0]) for f in (texture, motion))
        ss = sum(score(f[b, 1], f[o, 1]) for f in (texture, motion) for o in range(3) if o != b)
        cs = sum(score(texture[b, 1], motion[o, 1]) for o in range(3))
        expected -= math.log(fc / (ss + cs)) / 3
    assert contrastive(texture, motion).item() == pytest.approx(expected, rel=1e-5)


def test_the_instance_losses_are_equations_4_and_5(torch):
    from baseline.fusion.decoder import Instances
    from baseline.fusion.losses import instance_losses

    found = Instances(3 * torch.randn(2, 4, 4, 4), torch.randn(2, 4), 8 * torch.rand(2, 4, 4), None)
    boxes, truths = [(0, 0, 4, 3), (3, 2, 8, 8), (1, 5, 3, 7)], np.zeros((3, 8, 8), np.float32)
    for truth, (left, top, right, bottom) in zip(truths, boxes, strict=True):
        truth[top:bottom, left:right] = 1

    losses = instance_losses(found, [torch.zeros(0, 8, 8), torch.from_numpy(truths)])

    masks, motion = found.masks[1].numpy(), sigmoid(found.motion.numpy())

    def gain(truth, query):
        s, p = truth.reshape(4, 2, 4, 2).mean(axis=(1, 3)), sigmoid(masks[query])
        return (s * p).sum() / (s + p - s * p).sum() * (1 + motion[1, query])

    rho = max(
        permutations(range(4), 3), key=lambda queries: sum(map(gain, truths, queries, strict=True))
    )
    expected = dict.fromkeys(("motion", "focal", "dice", "box"), 0)
    for frame, query in product(range(2), range(4)):
        expected["motion"] += cross_entropy(motion[frame, query], frame == 1 and query in rho)
    for s, box, query in zip(truths, boxes, rho, strict=True):
        p = sigmoid(enlarged(masks[query], 2))
        expected["focal"] += 20 * (cross_entropy(p, s) * (s - p) ** 2).mean()
        expected["dice"] += 1 - (2 * (p * s).sum() + 1) / (p.sum() + s.sum() + 1)
        expected["box"] += np.abs(found.boxes[1, query].numpy() - box).sum() / 16
    assert {name: 3 * one.item() for name, one in losses.items()} == pytest.approx(expected, 1e-4)


def test_the_loss_of_centres_is_focal_on_a_bell(torch):
    from baseline.fusion.losses import centre_loss

    logits, truth = torch.randn(1, 5, 6), torch.zeros(1, 20, 24)
    truth[0, 2:18, 4:14] = 1

    expected = 0
    for row, column in product(range(5), range(6)):
        bell = math.exp(-((4 * column + 2 - 9) ** 2 + (4 * row + 2 - 10) ** 2) / (2 * 160 / 25))
        chance = sigmoid(logits[0, row, column].item())
        expected += cross_entropy(chance, bell) * (chance - bell) ** 2
    assert centre_loss(logits, [truth]).item() == pytest.approx(expected, rel=1e-4)


def test_the_flow_loss_is_photometric_and_smooth(torch):
    from baseline.fusion.losses import flow_loss

    flow, images = torch.randn(1, 2, 2, 3) / 3, torch.randn(2, 1, 1, 16, 24)

    now, before = images.numpy().reshape(2, 8, 2, 12, 2).mean(axis=(2, 4))
    right, down = (4 * enlarged(one, 4) for one in flow[0].numpy())
    errors = [
        abs(bilinear(before, x + right[y, x], y + down[y, x]) - now[y, x])
        for y, x in product(range(8), range(12))
    ]
    roughness = sum(np.abs(np.diff(flow.numpy(), axis=axis)).mean() for axis in (2, 3))
    assert flow_loss(flow, *images).item() == pytest.approx(np.mean(errors) + roughness / 10, 1e-4)


def test_the_gate_lets_in_the_warped_features(torch):
    from baseline.fusion.flow import FlowGate

    gate, (texture, earlier, motion) = FlowGate(4), torch.randn(3, 1, 4, 3, 5)
    one_cell_to_the_left = torch.tensor([-1.0, 0])[None, :, None, None].expand(1, 2, 3, 5)
    gate.flow.register_forward_hook(lambda *_: one_cell_to_the_left)

    fused, _ = gate(texture, earlier, motion)

    warped = earlier[..., [0, 0, 1, 2, 3]]
    opening = torch.sigmoid(gate.gate(torch.cat([texture, warped], 1)) - 2)
    assert torch.allclose(fused, (1 - opening) * texture + opening * warped, atol=1e-5)
