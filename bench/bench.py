"""Times whole commands beside their peers, interleaved, and prints medians as a Markdown table."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TORCH_ONE_LINER = (
    "import torch; x = torch.randn(1, 2, 128, 64, device='cuda', dtype=torch.bfloat16); "
    "(x @ x.mT).sum().item(); "
    "torch.nn.functional.scaled_dot_product_attention(x, x, x).sum().item()"
)
RACE_HEAD = "| Job | Median | Peer | Its median | Ratio | At most | |\n" + "|---" * 7 + "|"
BUILD_OUTPUT = """\
[12/73] /usr/local/cuda/bin/nvcc --generate-dependencies-with-compile -I/b/cutlass/include \
-I/venv/lib/python3.12/site-packages/torch/include -c /b/flash_{0}.cu -O3 -std=c++17 -Werror \
--expt-relaxed-constexpr -gencode arch=compute_90,code=sm_90 -D_GLIBCXX_USE_CXX11_ABI=1
/b/cutlass/include/cute/layout.hpp({0}): warning #177-D: variable "warp" was never referenced
    int warp = threadIdx.x / 32;
ptxas info    : Compiling entry function '_ZN5flash6kernelILi{0}EN7cutlass10bfloat16_tEEv'
ptxas info    : Used 255 registers, 0 bytes stack frame, 0 bytes spill stores
copying flash_attn/ops/linear_{0}.py -> build/lib/flash_attn/ops
"""


@dataclass
class Race:
    arguments: str
    peer_name: str
    peer: list[str]
    target: float  # our time over the peer's, at most
    rounds: int


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True)
    # A library that runs partly is an answer too, and so is a peer's complaint.
    if done.returncode > ("inspect" in command or "check" in command):
        done.check_returncode()
    return time.perf_counter() - started


def run_race(program: str, race: Race) -> None:
    commands = [[program, *race.arguments.split()], race.peer]
    times: list[list[float]] = [[], []]
    for turn in range(race.rounds + 1):
        for side in (0, 1) if turn % 2 else (1, 0):
            times[side].append(seconds(commands[side]))
    # The first turn warms the page cache and the driver's code cache.
    ours, theirs = (statistics.median(side[1:]) for side in times)
    ratio = ours / theirs
    print(
        f"| `{race.arguments}` | {ours * 1000:.1f} ms | {race.peer_name} | {theirs * 1000:.1f} ms "
        f"| {ratio:.3g} | {race.target} | {'met' if ratio <= race.target else 'MISSED'} |",
        flush=True,
    )


def nvidia_races(floor: str) -> list[Race]:
    smi = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    collect_env = [sys.executable, "-m", "torch.utils.collect_env"]
    one_liner = [sys.executable, "-c", TORCH_ONE_LINER]
    return [
        Race("flags nvcc", "`nvidia-smi --query-gpu`", smi, 1, 101),
        Race("health", "`nvidia-smi -q`", ["nvidia-smi", "-q"], 1, 21),
        Race("report", "bare `cuInit`", [floor, "init"], 1.25, 15),
        Race("report", "torch's `collect_env`", collect_env, 0.05, 3),
        Race("doctor --for flash-attn", "bare `cuInit`", [floor, "init"], 1.5, 15),
        Race("test --via driver", "bare context and launch", [floor, "launch"], 2, 11),
        Race("test --via toolchain", "torch matmul and attention", one_liner, 0.25, 7),
    ]


def peak_megabytes(command: list[str], path: str) -> float:
    """The largest resident set of any one process that the command started."""
    timed = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command],
        env={**os.environ, "PATH": path},
        capture_output=True,
        check=True,
    )
    return int(timed.stderr.split()[-1]) * 1024 / 1e6


def write_topology(root: Path, gpus: int) -> None:
    """The kernel's files for that many MI300X partitions, eight to a card."""
    files = {"dev/kfd": ""}
    for gpu in range(gpus):
        node = f"sys/class/kfd/kfd/topology/nodes/{gpu}"
        files[f"{node}/properties"] = (
            f"simd_count 152\nsimd_per_cu 4\ngfx_target_version 90402\nmem_banks_count 1\n"
            f"location_id {(gpu // 8 + 1) * 256 + gpu % 8}\ndrm_render_minor {128 + gpu}\n"
        )
        files[f"{node}/mem_banks/0/properties"] = f"heap_type 1\nsize_in_bytes {24 << 30}\n"
        files[f"dev/dri/renderD{128 + gpu}"] = ""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def print_figure(job: str, value: float, limit: float, unit: str) -> None:
    print(
        f"| {job} | {value:.1f} {unit} | {limit} {unit} | {'met' if value < limit else 'MISSED'} |"
    )


def measure_without_gpu(program: str) -> None:
    print("| Job | Figure | Under | |\n" + "|---" * 4 + "|")
    for job, path in (
        ("no compiler on PATH", "/nonexistent"),
        ("with compilers", os.environ["PATH"]),
    ):
        peak = peak_megabytes([program, "report"], path)
        print_figure(f"`report`, largest process, {job}", peak, 20, "MB")
    with tempfile.TemporaryDirectory() as root:
        write_topology(Path(root), 64)
        times = [seconds([program, "flags", "clang", "--sysroot", root]) for _ in range(52)]
    print_figure("`flags clang`, 64 AMD nodes", statistics.median(times[1:]) * 1000, 20, "ms")


def race_cuobjdump(program: str, library: str) -> None:
    print(f"\n{Path(library).name}, {Path(library).stat().st_size / 1e6:.0f} MB:\n\n{RACE_HEAD}")
    peer = ["cuobjdump", "-lelf", library]
    run_race(program, Race(f"inspect --target 90 {library}", "`cuobjdump -lelf`", peer, 0.01, 3))


def race_audits(program: str, environment: str) -> None:
    """The peers judge the environment that they are installed in."""
    print(f"\n{environment}:\n\n{RACE_HEAD}")
    for name in ("env-doctor", "rigsolve"):
        peer = [f"{environment}/bin/{name}", "check"]
        run_race(program, Race(f"inspect --target 90 {environment}", f"`{name} check`", peer, 1, 7))


def write_log(path: Path, megabytes: int) -> None:
    """A build's usual output, no two files alike, with one error at its end."""
    with path.open("w") as log:
        while log.tell() < megabytes * 1e6:
            log.write(BUILD_OUTPUT.format(log.tell()))
        log.write("nvcc fatal   : Unsupported gpu architecture 'compute_120'\n")


def measure_explain(program: str) -> None:
    print(
        "\n| Log | `explain` | Rate | Memory | `grep -ciE` for three words |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "build.log"
        for megabytes in (50, 500):
            write_log(path, megabytes)
            ours = [program, "explain", "--no-probe", str(path)]
            peer = ["grep", "-ciE", "error:|fatal|undefined", str(path)]
            times = [(seconds(ours), seconds(peer)) for _ in range(5)]
            mine, theirs = (statistics.median(side) for side in zip(*times, strict=True))
            rate, peak = megabytes / mine, peak_megabytes(ours, "")
            print(
                f"| {megabytes} MB | {mine:.2f} s | {rate:.0f} MB/s | {peak:.1f} MB",
                f"| {theirs:.2f} s |",
            )


def measure_kernel_log(program: str, drivers: Path) -> None:
    """On the fake NVML that ci/test builds, with an Xid of its GPU in every tenth line."""
    lines = ["[ 12.5] audit: type=1400 apparmor=STATUS operation=profile_load pid=800\n"] * 9
    block = "".join([*lines, "[ 12.6] NVRM: Xid (PCI:fa4e:1a:00): 13, pid=1, Graphics Exception\n"])
    fake = ["/usr/bin/env", f"LD_LIBRARY_PATH={drivers}", "FAKE_GPUS=H100:90", program]
    with tempfile.NamedTemporaryFile("w") as log:
        while log.tell() < 1e9:
            log.write(block * 1000)
        log.flush()
        ours = [*fake, "health", "--kernel-log", log.name]
        times = [(seconds(ours), seconds(["grep", "-c", "NVRM: ", log.name])) for _ in range(3)]
        mine, theirs = (statistics.median(side) for side in zip(*times, strict=True))
        peak = peak_megabytes(ours, "")
    print(f"\n`health`, 1 GB of log: {mine:.1f} s, {peak:.1f} MB. `grep -c`: {theirs:.1f} s")


def write_fleet(folder: Path, count: int) -> None:
    """Whole reports, as an H200 machine writes them, with eight GPUs each."""
    report = json.loads((Path(__file__).parent.parent / "tests/reports/h200.json").read_text())
    gpu = report["devices"][0]
    for node in range(count):
        report["host"]["hostname"] = f"node{node}"
        report["devices"] = [{**gpu, "ordinal": i, "uuid": f"GPU-{node:08x}{i}"} for i in range(8)]
        (folder / f"node{node}.json").write_text(json.dumps(report, indent=2))


def measure_fleet(program: str) -> None:
    print(
        "\n| Reports | `fleet` | Memory | `flags --from` | Memory | Python's json.load |\n"
        + "|---" * 6
        + "|"
    )
    loader = "import glob, json, sys\nfor f in glob.glob(sys.argv[1] + '/*'): json.load(open(f))"
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, 10000, 100000):
            write_fleet(Path(folder), count)
            commands = [
                [program, "fleet", folder],
                [program, "flags", "nvcc", "--from", folder],
                [sys.executable, "-c", loader, folder],
            ]
            turns = [[seconds(command) for command in commands] for _ in range(3)]
            ours, flags, peer = (statistics.median(side) for side in zip(*turns, strict=True))
            peaks = [f"{peak_megabytes(command, ''):.1f} MB" for command in commands[:2]]
            print(
                f"| {count} | {ours:.2f} s | {peaks[0]} | {flags:.2f} s | {peaks[1]}",
                f"| {peer:.2f} s |",
            )


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    program, floor = str(build / "gpuready"), str(build / "floor")
    machine = json.loads(subprocess.check_output([program, "report"]))
    gpus = [gpu["name"] for gpu in machine["devices"] if "ordinal" in gpu]
    print(f"GPU: {', '.join(gpus) or 'none'}. CPU: {machine['host']['cpu'].get('model')}.\n")
    if not gpus:
        measure_without_gpu(program)
        measure_explain(program)
        measure_kernel_log(program, Path("build/tests/fakes/nvml").resolve())
        measure_fleet(program)
        for path in sys.argv[2:]:
            (race_audits if Path(path).is_dir() else race_cuobjdump)(program, path)
        return
    print(RACE_HEAD)
    for race in nvidia_races(floor):
        run_race(program, race)


if __name__ == "__main__":
    main()
