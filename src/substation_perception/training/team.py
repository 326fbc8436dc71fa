"""Several processes that train one network, as `torchrun` starts them. Alone, all of this does nothing."""

import os
from collections.abc import Iterable
from typing import TypeVar

import torch
from torch import distributed, nn

T = TypeVar("T")


class Team:
    def __init__(self, device: str) -> None:
        self.rank, self.size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.device = torch.device(device, int(os.environ.get("LOCAL_RANK", 0)) if device == "cuda" else None)  # type: ignore[arg-type]
        if device == "cuda":
            torch.cuda.set_device(self.device)
        if self.size > 1 and not distributed.is_initialized():
            distributed.init_process_group("nccl" if device == "cuda" else "gloo")

    @property
    def leads(self) -> bool:
        """Only the leader validates and writes."""
        return self.rank == 0

    def average_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            distributed.all_reduce(flat)
            for gradient, total in zip(gradients, flat.split([each.numel() for each in gradients]), strict=True):
                gradient.copy_(total.view(gradient.shape) / self.size)

    def from_leader(self, value: T) -> T:
        shared = [value]
        if self.size > 1:
            distributed.broadcast_object_list(shared)
        return shared[0]
