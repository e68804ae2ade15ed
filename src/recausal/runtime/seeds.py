"""Keyed seeds and random generators, which do not depend on the core count, batching or execution order."""

import zlib

import numpy as np


def derive_seed(seed: int, *keys: object) -> int:
    """Return a 63-bit seed determined by `seed` and the string form of `keys`."""
    spawn_key = [zlib.crc32(str(key).encode()) for key in keys]
    seed_sequence = np.random.SeedSequence(seed, spawn_key=spawn_key)
    return int(seed_sequence.generate_state(1, np.uint64)[0] >> 1)


def create_rng(seed: int, *keys: object) -> np.random.Generator:
    """Return a generator determined by `seed` and the string form of `keys`."""
    return np.random.default_rng(derive_seed(seed, *keys))
