"""The baseline of workers.py: its model in PyTorch's DistributedDataParallel, on two processes."""

import os
import sys
import time
from pathlib import Path

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

STEPS, FEATURES, WIDTH, HEADS, HIDDEN, LAYERS = 64, 8, 64, 4, 256, 2
BATCH, BATCHES = 128, 20


class Transformer(nn.Module):
    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(FEATURES, WIDTH),
            *(
                nn.TransformerEncoderLayer(WIDTH, HEADS, HIDDEN, dropout, batch_first=True)
                for _ in range(LAYERS)
            ),
        )
        self.top = nn.Linear(WIDTH, 1)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.top(self.layers(x).mean(1))
        return scores


def main(meeting: Path, rank: int, dropout: float) -> None:
    """Prints the rows a second of the second epoch."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group("gloo", meeting.as_uri(), world_size=2, rank=rank)
    model = DistributedDataParallel(Transformer(dropout), gradient_as_bucket_view=True)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    x = torch.randn(BATCHES * BATCH // 2, STEPS, FEATURES)
    y = (x[:, :, :1].mean(1) > 0).float()
    for _ in range(2):
        start = time.monotonic()
        for rows in torch.randperm(len(x)).view(BATCHES, -1):
            optimizer.zero_grad()
            loss = nn.functional.binary_cross_entropy_with_logits(model(x[rows]), y[rows])
            torch.autograd.backward(loss)
            optimizer.step()
    print(BATCHES * BATCH / (time.monotonic() - start))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
