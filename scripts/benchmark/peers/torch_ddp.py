"""PyTorch's DistributedDataParallel on gloo: each rank takes its share of every batch."""

import os
from collections.abc import Iterator

import torch
from torch import distributed

from benchmark.peers.torch_eager import TorchTrainer
from benchmark.peers.trainer import Problem


class DdpTrainer(TorchTrainer):
    def __init__(self, problem: Problem) -> None:
        if not distributed.is_initialized():
            distributed.init_process_group(
                "gloo", f"file://{os.environ['RENDEZVOUS']}",
                rank=int(os.environ["RANK"]), world_size=int(os.environ["WORLD_SIZE"]))
        super().__init__(problem)
        self.model = torch.nn.parallel.DistributedDataParallel(
            self.model, gradient_as_bucket_view=True, static_graph=True, broadcast_buffers=False)

    def batches(self) -> Iterator[torch.Tensor]:
        rank, ranks = distributed.get_rank(), distributed.get_world_size()
        return (rows.chunk(ranks)[rank] for rows in super().batches())

    def agree(self, count: int) -> int:
        shared = torch.tensor(count)
        distributed.broadcast(shared, 0)
        return int(shared)


TRAINER = DdpTrainer
