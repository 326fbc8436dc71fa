"""The detection loss: which anchors answer for which box, and how wrong they are."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..lighting.normalization import SENSITIVITY
from ..networks.head import Prediction
from .batches import Batch

ANCHORS_PER_BOX = 10
BOX_WEIGHT, CLASS_WEIGHT = 2.0, 0.5
EPSILON = 1e-7


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """IoU of boxes given by their corners, broadcast against each other."""
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0)
    sides_a, sides_b = a[..., 2:] - a[..., :2], b[..., 2:] - b[..., :2]
    area = shared[..., 0] * shared[..., 1]
    return area / (sides_a[..., 0] * sides_a[..., 1] + sides_b[..., 0] * sides_b[..., 1] - area + EPSILON)


def complete_overlap(a: Tensor, b: Tensor) -> Tensor:
    """CIoU: the IoU, less penalties for the distance between centres and for differing proportions."""
    iou = overlap(a, b)
    hull = torch.maximum(a[:, 2:], b[:, 2:]) - torch.minimum(a[:, :2], b[:, :2])
    distance = ((a[:, :2] + a[:, 2:] - b[:, :2] - b[:, 2:]) / 2).square().sum(1) / (hull.square().sum(1) + EPSILON)
    slope_a, slope_b = (torch.atan2(box[:, 2] - box[:, 0], box[:, 3] - box[:, 1]) for box in (a, b))
    proportion = 4 / math.pi**2 * (slope_a - slope_b).square()
    return iou - distance - proportion * (proportion / (1 - iou + proportion + EPSILON)).detach()


@torch.no_grad()
def assign(prediction: Prediction, batch: Batch) -> tuple[Tensor, Tensor]:
    """For each anchor (N×K), the index of its box and the confidence it should have, which is 0 for background.

    A box goes to the anchors inside it that already predict it best, as in "TOOD: Task-aligned One-stage
    Object Detection". A box smaller than a cell counts as one cell wide.
    """
    truth, anchors = batch.boxes[:, :, None], prediction.anchors
    reach = torch.maximum((truth[..., 2:] - truth[..., :2]) / 2, anchors[:, 3:] / 2)
    inside = ((anchors[:, :2] - (truth[..., :2] + truth[..., 2:]) / 2).abs() <= reach).all(3)
    iou = overlap(truth, prediction.boxes[:, None]) * (inside & (batch.labels >= 0)[..., None])
    scores = prediction.scores().transpose(1, 2)
    own_class = scores.gather(1, batch.labels.clamp(min=0)[..., None].expand(-1, -1, scores.shape[2]))
    fit = own_class.sqrt() * iou**4
    fit = fit * (fit >= fit.topk(min(ANCHORS_PER_BOX, fit.shape[2]), 2).values[..., -1:])
    owner = (iou * (fit > 0)).argmax(1)
    confidence = fit / fit.amax(2, keepdim=True).clamp(min=1e-30) * iou.amax(2, keepdim=True)
    return owner, confidence.gather(1, owner[:, None])[:, 0]


@torch.no_grad()
def illumination_weights(intensity: Tensor, images: Tensor, boxes: Tensor) -> Tensor:
    """β of equation 20: one plus λ times the range of intensity inside each predicted box."""
    pictures, ranges = intensity.cpu().numpy(), []
    for image, (left, top, right, bottom) in zip(images.tolist(), boxes.clamp(min=0).long().tolist(), strict=True):
        inside = pictures[image, top : bottom + 1, left : right + 1]
        ranges.append(float(inside.max() - inside.min()) / 255 if inside.size else 0.0)
    return 1 + SENSITIVITY * boxes.new_tensor(ranges)


def box_losses(prediction: Prediction, batch: Batch, illumination_weight: bool) -> dict[str, Tensor]:
    owner, wanted = assign(prediction, batch)
    images, anchors = torch.nonzero(wanted > 0, as_tuple=True)
    weights, owners = wanted[images, anchors], owner[images, anchors]
    total = weights.sum().clamp(min=1)
    boxes = prediction.boxes[images, anchors]

    # Off the boxes, only confidence in a class that the source labels is an error.
    labelled = (prediction.classes.softmax(2).detach() * batch.labelled_classes[:, None]).sum(2)
    confidence = prediction.objectness.sigmoid() * torch.where(wanted > 0, 1.0, labelled)
    confidence = confidence.clamp(EPSILON, 1 - EPSILON)
    entropy = -(wanted * confidence.log() + (1 - wanted) * (1 - confidence).log())
    beta = torch.ones_like(wanted)
    if illumination_weight:
        beta[images, anchors] = illumination_weights(batch.intensity, images, boxes)

    classes = functional.cross_entropy(
        prediction.classes[images, anchors], batch.labels[images, owners], reduction="none"
    )
    return {
        "objectness": (beta * entropy * (confidence - wanted).abs().square()).sum() / total,
        "box": BOX_WEIGHT * (weights * (1 - complete_overlap(boxes, batch.boxes[images, owners]))).sum() / total,
        "class": CLASS_WEIGHT * (weights * classes).sum() / total,
    }
