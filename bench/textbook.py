"""The baseline for Paillier: the same exchange, with one value in each ciphertext, on gmpy2.

It has g = n + 1, a fresh r^n for each ciphertext that is sent, and decryption by CRT, as the usual
libraries do. Its lists of ciphertexts are shared among a process for each core.
"""

import math
import os
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import gmpy2
import numpy as np
from numpy.typing import NDArray

# Matrices of integers of any size.
type Matrix = NDArray[np.object_]

# The bits of an activation, a gradient and a share, as in docs/guides/encryption.md.
CUT_BITS, ERROR_BITS, SHARE_BITS = 24, 36, 113


class Key:
    def __init__(self, bits: int) -> None:
        top = 3 << bits // 2 - 2
        self.p, self.q = (gmpy2.next_prime(secrets.randbits(bits // 2) | top) for _ in range(2))
        self.n = self.p * self.q
        self.square = self.n**2
        self.unscale = [gmpy2.invert(self.level(self.n + 1, p), p) for p in (self.p, self.q)]
        self.inverse = gmpy2.invert(self.p, self.q)

    @staticmethod
    def level(ciphertext: Any, prime: Any) -> Any:
        return (gmpy2.powmod(ciphertext, prime - 1, prime**2) - 1) // prime

    def encrypt(self, value: Any) -> Any:
        noise = gmpy2.powmod(secrets.randbelow(self.n - 1) + 1, self.n, self.square)
        return (1 + value * self.n) * noise % self.square

    def decrypt(self, ciphertext: Any) -> Any:
        low = self.level(ciphertext, self.p) * self.unscale[0] % self.p
        high = self.level(ciphertext, self.q) * self.unscale[1] % self.q
        return low + (high - low) * self.inverse % self.q * self.p

    def combine(self, work: tuple[Sequence[Any], Sequence[int], int]) -> Any:
        ciphertexts, factors, addend = work
        total = self.encrypt(addend)
        for ciphertext, factor in zip(ciphertexts, factors, strict=True):
            total = total * gmpy2.powmod(ciphertext, factor, self.square) % self.square
        return total


def drawn(shape: tuple[int, int], draw: Callable[[], int]) -> Matrix:
    return np.array([draw() for _ in range(math.prod(shape))], object).reshape(shape)


def signed(bits: int) -> int:
    return secrets.randbits(bits + 1) - (1 << bits)


class Exchange:
    """With a `sample`, it works on that many items of each list, and scales their time."""

    def __init__(self, pool: ProcessPoolExecutor, key: Key, sample: int | None) -> None:
        self.pool, self.key, self.sample = pool, key, sample
        self.seconds = 0.0

    def each(self, function: Callable[[Any], Any], items: list[Any], columns: int) -> Matrix:
        some = items[: self.sample]
        start = time.monotonic()
        results = list(self.pool.map(function, some, chunksize=max(1, len(some) // 16)))
        self.seconds += (time.monotonic() - start) * len(items) / len(some)
        return np.resize(np.array(results, object), (len(items) // columns, columns))

    def encrypt(self, values: Matrix) -> Matrix:
        return self.each(self.key.encrypt, list(values.flat), values.shape[1])

    def product(self, hidden: Matrix, clear: Matrix, addends: Matrix) -> Matrix:
        """`hidden @ clear + addends`, as the leader makes it and the partner decrypts it."""
        work = [(hidden[i], clear[:, j], addends[i, j]) for i, j in np.ndindex(addends.shape)]
        sums = self.each(self.key.combine, work, clear.shape[1])
        return self.each(self.key.decrypt, list(sums.flat), clear.shape[1])

    def masked_product(self, hidden: Matrix, clear: Matrix) -> Matrix:
        masks = drawn((len(hidden), clear.shape[1]), partial(secrets.randbelow, self.key.n))
        opened: Matrix = self.product(hidden, clear, masks) - masks
        return opened


def step_seconds(rows: int, width: int, sample: int | None = None) -> float:
    """Of the work on ciphertexts in one training step, without making the key."""
    key = Key(2048)
    cut = drawn((rows, width), partial(signed, CUT_BITS))
    # An error is a share of its batch's mean.
    error = drawn((rows, width), partial(signed, ERROR_BITS - rows.bit_length()))
    leaders, partners = (drawn((width, width), partial(signed, SHARE_BITS)) for _ in range(2))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # Starts the processes.
        Exchange(pool, key, 4).encrypt(leaders)
        exchange = Exchange(pool, key, sample)
        hidden = exchange.encrypt(cut)
        image = exchange.masked_product(hidden, leaders) + cut @ partners
        gradient = exchange.masked_product(hidden.T, error)
        back = exchange.product(exchange.encrypt(partners), error.T, leaders @ error.T)
    weight = leaders + partners
    for got, want in ((image, cut @ weight), (gradient, cut.T @ error), (back, weight @ error.T)):
        if not sample and ((got - want) % key.n).any():
            raise RuntimeError("The baseline's result is wrong.")
    return exchange.seconds
