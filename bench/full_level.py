"""The full level's rates beside cuBLAS, cuDNN, torch's flash kernel and the driver's copies.

The sides take turns on the same data, a second each. The peer works as gpuready does: events time
each product or copy, and its result is compared and overwritten before the next.
"""

import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

ROUNDS = 5
SIZE = 8192
HEADS = (4, 16, 4096, 128)  # batch, heads, length, head size


@dataclass
class Peer:
    test: str
    name: str
    target: float  # our rate over the peer's, at least
    amount: float  # of one piece of work, in the rate's unit
    work: Callable[[], Any]  # gives its result
    options: tuple[str, ...] = ()


def signed(word: int) -> int:
    return word - (word >> 63 << 64)


def pattern(seed: int, size: int, keep: int = 0xFFFF, flip: int = 0) -> Any:
    """The words of kernels/pattern.h, for a mask that repeats every 16 bits."""

    def mix(x: Any, bits: int) -> Any:
        return x ^ (x >> bits) & ((1 << 64 - bits) - 1)

    x = torch.arange(size // 8, device="cuda") * signed(0x9E3779B97F4A7C15) + seed
    x = mix(x, 30) * signed(0xBF58476D1CE4E5B9)
    x = mix(mix(x, 27) * signed(0x94D049BB133111EB), 31)
    return x & signed(keep * 0x0001000100010001) ^ signed(flip * 0x0001000100010001)


def operands(dtype: Any, keep: int, flip: int) -> list[Any]:
    words = (pattern(seed, SIZE * SIZE * dtype.itemsize, keep, flip) for seed in (1, 2))
    return [w.view(dtype).view(SIZE, SIZE) for w in words]


def attention_peers() -> list[Peer]:
    elements = math.prod(HEADS)
    words = (pattern(seed, elements * 2, 0x81FF, 0x3E00) for seed in (1, 2, 3))
    q, k, v = (w.view(torch.bfloat16).view(HEADS) for w in words)
    amount = 4 * elements * HEADS[2] / 1e12

    def attend(backend: Any) -> Any:
        with sdpa_kernel(backend):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v)

    cudnn = partial(attend, SDPBackend.CUDNN_ATTENTION)
    flash = partial(attend, SDPBackend.FLASH_ATTENTION)
    return [
        Peer("load-attention", "cuDNN", 0.85, amount, cudnn),
        Peer("load-attention", "torch's flash kernel", 0.8, amount, flash, ("--target", "sm_80")),
    ]


def peers() -> list[Peer]:
    a, b = operands(torch.bfloat16, 0x81FF, 0x3E00)
    c, d = operands(torch.float8_e4m3fn, 0x9F9F, 0x2020)
    out, one = torch.empty_like(a), torch.ones((), device="cuda")
    source, near = pattern(0, 1 << 30), pattern(0, 256 << 20)
    far, copy = near.cpu().pin_memory(), torch.empty_like(source)
    product = 2 * SIZE**3 / 1e12

    def fp8() -> Any:
        return torch._scaled_mm(c, d.T, one, one, out_dtype=out.dtype, use_fast_accum=True, out=out)

    return [
        Peer("load-gemm", "cuBLAS bf16", 0.95, product, lambda: torch.mm(a, b.T, out=out)),
        Peer("load-gemm-fp8", "cuBLAS fp8, fast sums", 0.90, product, fp8),
        Peer("bandwidth-device", "copy", 0.95, 2**31 / 1e9, lambda: copy.copy_(source)),
        Peer("bandwidth-host", "pinned copy", 0.95, 2**28 / 1e9, lambda: near.copy_(far, True)),
    ]


def peer_rate(peer: Peer) -> float:
    first = peer.work().view(torch.int64).clone()
    times: list[float] = []
    end = time.monotonic() + 1
    while time.monotonic() < end:
        events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(16)]
        for start, stop in events:
            start.record()
            result = peer.work()
            stop.record()
            # Reads both and writes one, as gpuready's check does.
            result.view(torch.int64).bitwise_xor_(first)
        torch.cuda.synchronize()
        times += [start.elapsed_time(stop) / 1000 for start, stop in events]
    return peer.amount / statistics.mean(times)


def full_level(program: str, *options: str) -> dict[str, Any]:
    command = [program, "test", "--level", "full", "--via", "driver", "--json", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    tests = json.loads(done.stdout)["tests"]
    if done.returncode:
        sys.exit(f"Not every test passed: {[t for t in tests if t['status'] != 'passed']}")
    return {test["name"]: test for test in tests}


def main() -> None:
    program = str(Path(sys.argv[1]).resolve() / "gpuready")
    started = time.monotonic()
    tests = full_level(program)  # before torch has made the GPU busy
    seconds, memory = time.monotonic() - started, tests["memory"]
    print(
        f"\n{memory['gpu']}: `test --level full` took {seconds:.1f} s (target: under 10), tested",
        f"{memory['tested_bytes'] / memory['free_bytes']:.1%} of the free memory (90%), and ran",
        f"{tests['load-gemm']['detail']}.\n",
    )
    print("| Test | Median | Peer | Its median | Ratio | At least | |\n" + "|---" * 7 + "|")
    for peer in peers() + attention_peers():
        options = ["--only", peer.test, "--duration", "1", "--force", "--memory", "50%"]
        turns = [
            (
                full_level(program, *options, *peer.options)[peer.test]["rate"],
                peer_rate(peer),
            )
            for _ in range(ROUNDS)
        ]
        ours, theirs = (statistics.median(side) for side in zip(*turns, strict=True))
        ratio, unit = ours / theirs, tests[peer.test]["unit"]
        print(
            f"| `{' '.join([peer.test, *peer.options])}` | {ours:.1f} {unit} | {peer.name} |",
            f"{theirs:.1f} | {ratio:.3f} |",
            f"{peer.target} | {'met' if ratio >= peer.target else 'MISSED'} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
