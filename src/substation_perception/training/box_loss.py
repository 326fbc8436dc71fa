"""The detection loss: which anchors answer for which box, and how wrong they are."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..lighting.normalization import SENSITIVITY
from ..networks.head import Prediction
from .batches import Batch
from .recipe import BoxLoss

ANCHORS_PER_BOX = 10
BOX_WEIGHT, CLASS_WEIGHT = 2.0, 0.5
COORDINATE_WEIGHT, NO_OBJECT_WEIGHT = 5.0, 0.5
"""The original YOLO's. Coordinates are in anchor sides."""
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


def box_losses(prediction: Prediction, batch: Batch, kind: BoxLoss, illumination_weight: bool) -> dict[str, Tensor]:
    """`yolo` is equation 22 of the hazard paper, and with `illumination_weight` its equation 21."""
    owner, wanted = assign(prediction, batch)
    positive = wanted > 0
    if kind == "yolo":
        wanted = positive.float()
    images, anchors = torch.nonzero(positive, as_tuple=True)
    weights, owners = wanted[images, anchors], owner[images, anchors]
    boxes, truth = prediction.boxes[images, anchors], batch.boxes[images, owners]

    # Off the boxes, only confidence in a class that the source labels is an error.
    labelled = (prediction.classes.softmax(2).detach() * batch.labelled_classes[:, None]).sum(2)
    confidence = (prediction.objectness.sigmoid() * torch.where(positive, 1.0, labelled)).clamp(EPSILON, 1 - EPSILON)
    squared = (confidence - wanted).square()
    if kind == "yolo":
        objectness = squared * torch.where(positive, 1.0, NO_OBJECT_WEIGHT)
        errors = ((boxes - truth) / prediction.anchors[anchors, 2:3]).unflatten(1, (2, 2))
        box = COORDINATE_WEIGHT * (errors.mean(1).square() + errors.diff(dim=1)[:, 0].square()).sum(1)
    else:
        entropy = -(wanted * confidence.log() + (1 - wanted) * (1 - confidence).log())
        objectness = entropy * squared if kind == "focal" else entropy
        box = BOX_WEIGHT * (1 - complete_overlap(boxes, truth))
    beta = torch.ones_like(wanted)
    if illumination_weight:
        beta[images, anchors] = illumination_weights(batch.intensity, images, boxes)

    labels, total = batch.labels[images, owners], weights.sum().clamp(min=1)
    classes = functional.cross_entropy(prediction.classes[images, anchors], labels, reduction="none")
    return {
        "objectness": (beta * objectness).sum() / total,
        "box": (weights * box).sum() / total,
        "class": CLASS_WEIGHT * (weights * classes).sum() / total,
    }
