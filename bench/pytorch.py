"""The two baselines, as programs with one compute thread each.

Split (A) sends raw float32 bytes over one grpcio stream with mutual TLS. Its leader runs its own
bottom while it waits, and sends the error before that goes backward. Pooled (B) is the same
network in one process. Both use fused Adam and flush denormals.

`leader` and `pooled` print a line of JSON for each epoch, as in Cleave's `epochs`.
"""

import argparse
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pyarrow.parquet
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from bench.workloads import LEARNING_RATE, WORKLOADS, Workload, table_path

SCORING_ROWS = 1024


class Party:
    """One party's columns and bottom model."""

    def __init__(self, folder: Path, role: str, workload: Workload) -> None:
        def read(side: str) -> Tensor:
            table = pyarrow.parquet.read_table(table_path(folder, role, side)).drop_columns("id")
            return torch.from_numpy(np.stack(table.columns, 1, dtype=np.float32))

        train, held_out = read("train"), read("validation")
        features, width = workload.features, workload.width
        self.x, self.held_out_x = train[:, :features].clone(), held_out[:, :features].clone()
        self.y, self.held_out_y = train[:, features:].clone(), held_out[:, features:].clone()
        self.workload = workload
        self.bottom = nn.Sequential(
            nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU()
        )

    def batches(self, epoch: int) -> tuple[Tensor, ...]:
        generator = torch.Generator().manual_seed(1000 * torch.initial_seed() + epoch)
        return torch.split(torch.randperm(len(self.x), generator=generator), self.workload.batch)

    def cut(self, rows: Tensor) -> Tensor:
        cut: Tensor = self.bottom(self.x.index_select(0, rows))
        return cut

    def held_out_cuts(self) -> Iterator[Tensor]:
        for start in range(0, len(self.held_out_x), SCORING_ROWS):
            with torch.no_grad():
                cut = self.bottom(self.held_out_x[start : start + SCORING_ROWS])
            yield cut


class Leader(Party):
    def __init__(self, folder: Path, workload: Workload) -> None:
        super().__init__(folder, "leader", workload)
        width, outputs = workload.width, workload.outputs
        self.top = nn.Sequential(
            nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, outputs)
        )
        self.loss_function = nn.BCEWithLogitsLoss() if outputs == 1 else nn.CrossEntropyLoss()
        if outputs > 1:
            self.y = self.y.long().flatten()

    def loss(self, own: Tensor, other: Tensor, rows: Tensor) -> Tensor:
        output = self.top(torch.cat([own, other], 1))
        return self.loss_function.forward(output, self.y.index_select(0, rows))

    def judge(self, others: Iterator[Tensor]) -> dict[str, float]:
        cuts = [torch.cat([own, next(others)], 1) for own in self.held_out_cuts()]
        if not cuts:
            return {}
        with torch.no_grad():
            output = self.top(torch.cat(cuts))
        if self.workload.outputs == 1:
            return {"auc": float(roc_auc_score(self.held_out_y, output))}
        return {"accuracy": float((output.argmax(1) == self.held_out_y.flatten()).float().mean())}

    def train(
        self, epochs: int, step: Callable[[Tensor], None], others: Callable[[], Iterator[Tensor]]
    ) -> None:
        for epoch in range(epochs):
            batches = self.batches(epoch)
            start = time.perf_counter()
            for rows in batches:
                step(rows)
            trained = time.perf_counter()
            validation = self.judge(others())
            record = {
                "steps": len(batches),
                "seconds": trained - start,
                "validation_seconds": time.perf_counter() - trained,
                "validation": validation,
            }
            print(json.dumps(record), flush=True)


def adam(*models: nn.Module) -> torch.optim.Adam:
    weights = [weight for model in models for weight in model.parameters()]
    return torch.optim.Adam(weights, LEARNING_RATE, fused=True)


def encode(values: Tensor) -> bytes:
    return values.detach().numpy().tobytes()


def decode(data: bytes, workload: Workload) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.float32).view(-1, workload.width // 2)


def identity(folder: Path) -> tuple[bytes, bytes]:
    return (folder / "key.pem").read_bytes(), (folder / "certificate.pem").read_bytes()


def pooled(folder: Path, workload: Workload, epochs: int) -> None:
    leader, other = Leader(folder, workload), Party(folder, "partner", workload)
    optimizer = adam(leader.bottom, other.bottom, leader.top)

    def step(rows: Tensor) -> None:
        torch.autograd.backward(leader.loss(leader.cut(rows), other.cut(rows), rows))
        optimizer.step()
        optimizer.zero_grad()

    leader.train(epochs, step, other.held_out_cuts)


def partner(folder: Path, workload: Workload, epochs: int, address: str) -> None:
    party = Party(folder, "partner", workload)
    optimizer = adam(party.bottom)
    ended = threading.Event()

    def exchange(errors: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        context.add_callback(ended.set)
        torch.set_flush_denormal(True)
        for epoch in range(epochs):
            for rows in party.batches(epoch):
                cut = party.cut(rows)
                yield encode(cut)
                torch.autograd.backward(cut, decode(next(errors), workload))
                optimizer.step()
                optimizer.zero_grad()
            yield from map(encode, party.held_out_cuts())

    key, certificate = identity(folder)
    methods = {"Exchange": grpc.stream_stream_rpc_method_handler(exchange)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("Split", methods)]
    )
    server.add_secure_port(
        address, grpc.ssl_server_credentials([(key, certificate)], certificate, True)
    )
    server.start()
    print("ready", flush=True)
    ended.wait()
    server.stop(10).wait()


def split(folder: Path, workload: Workload, epochs: int, address: str) -> None:
    leader = Leader(folder, workload)
    optimizer = adam(leader.bottom, leader.top)
    key, certificate = identity(folder)
    options = [("grpc.ssl_target_name_override", "partner"), ("grpc.enable_http_proxy", 0)]
    credentials = grpc.ssl_channel_credentials(certificate, key, certificate)
    errors: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    with grpc.secure_channel(address, credentials, options) as channel:
        grpc.channel_ready_future(channel).result(60)
        call = channel.stream_stream("/Split/Exchange")(iter(errors.get, None))
        cuts = (decode(data, workload) for data in call)

        def step(rows: Tensor) -> None:
            own = leader.cut(rows)
            inputs = own.detach().requires_grad_(), next(cuts).requires_grad_()
            torch.autograd.backward(leader.loss(*inputs, rows))
            own_error, error = (cut.grad for cut in inputs)
            assert error is not None
            errors.put(encode(error))
            torch.autograd.backward(own, own_error)
            optimizer.step()
            optimizer.zero_grad()

        leader.train(epochs, step, lambda: cuts)
        errors.put(None)
        next(cuts, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=["pooled", "leader", "partner"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("epochs", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("address", nargs="?")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    work = args.folder, WORKLOADS[args.workload], args.epochs
    if args.role == "pooled":
        pooled(*work)
    else:
        (split if args.role == "leader" else partner)(*work, args.address)


if __name__ == "__main__":
    main()
