"""The Paillier primitives, against the definitions in Paillier's paper."""

import json
import math
import random
import subprocess

import gmpy2
import pytest

from tests.support.cluster import PATIENCE, ROOT


class Textbook:
    def __init__(self, draw, bits):
        def prime():
            while True:
                found = int(gmpy2.next_prime(draw.getrandbits(bits // 2) | 3 << bits // 2 - 2))
                if found % 4 == 3:
                    return found

        self.draw, self.primes = draw, [prime(), prime()]
        while math.gcd(self.primes[0] - 1, self.primes[1] - 1) != 2:
            self.primes[1] = prime()
        self.n = math.prod(self.primes)
        self.order = math.lcm(*(p - 1 for p in self.primes))

    def power(self, base, exponent):
        return int(gmpy2.powmod(base, exponent, self.n**2))

    def encrypt(self, value):
        noise = self.power(self.draw.randrange(1, self.n), self.n)
        return self.power(self.n + 1, value % self.n) * noise % self.n**2

    def decrypt(self, ciphertext):
        level = (self.power(ciphertext, self.order) - 1) // self.n
        return level * pow(self.order, -1, self.n) % self.n


def run(terms, **lists):
    given = {name: list(map(str, values)) for name, values in lists.items()} | {"terms": terms}
    output = subprocess.check_output(
        ROOT / "build" / "tests" / "paillier_runner",
        input=json.dumps(given),
        text=True,
        timeout=PATIENCE,
    )
    return {name: list(map(int, values)) for name, values in json.loads(output).items()}


@pytest.mark.parametrize(
    ("bits", "terms", "rows", "factor_bits"),
    [(2048, 1, 3, 114), (2048, 70, 2, 48), (3072, 4, 20, 9)],
)
def test_each_primitive_gives_what_the_definitions_give(bits, terms, rows, factor_bits):
    draw = random.Random(bits + terms)
    key = Textbook(draw, bits)
    n = key.n
    plaintexts = [0, 0, 1, -1, 2**2000, -(2**2000)]
    hidden = [draw.randrange(n) for _ in range(2 * terms)]
    # The first row is all zeros, so that its results would be 1 unless they were randomised.
    factors = [0] * terms
    factors += [draw.randint(-(2**factor_bits), 2**factor_bits) for _ in range(terms * (rows - 1))]
    addends = [0, *(draw.randint(-n, n) for _ in range(2 * rows - 1))]
    given = {
        "primes": key.primes,
        "plaintexts": plaintexts,
        "ciphertexts": list(map(key.encrypt, hidden)),
        "factors": factors,
        "addends": addends,
        "matrix": [1, -2, 3, -4, 5, -6],
    }
    found = run(terms, **given)

    assert list(map(key.decrypt, found["encrypted"])) == [value % n for value in plaintexts]
    assert found["encrypted"][0] != found["encrypted"][1]
    assert found["decrypted"] == hidden
    sums = [
        sum(hidden[group * terms + t] * factors[row * terms + t] for t in range(terms))
        for group in range(2)
        for row in range(rows)
    ]
    want = [(total + addend) % n for total, addend in zip(sums, addends, strict=True)]
    assert list(map(key.decrypt, found["combined"])) == want
    assert not set(found["combined"]) & set(run(terms, **given)["combined"])

    assert all(n >> 40 < mask < n for mask in found["masks"])
    [fresh] = found["fresh"]
    assert fresh.bit_length() == bits
    assert found["round_trip"] == [value % fresh for value in plaintexts]
    assert found["packed"] == [1 - (2 << 100), -4 + (5 << 100), 3, -6]
