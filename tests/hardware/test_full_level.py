"""The full level on a real Hopper GPU that nothing else uses, with faults put in by a shim."""

import os
import re
import subprocess
import sys

import pytest

from support import BUILD, HEALTH_TESTS, gpuready, named, report

pytestmark = pytest.mark.alone

FULL = ["test", "--level", "full", "--via", "driver", "--json"]
SOAK = os.environ.get("GPUREADY_SOAK")
LOADS = ["load-gemm", "load-gemm-fp8", "load-attention"]
WITHOUT_FP8 = ["load-gemm", "load-attention"]
NEIGHBOUR = """
import select, sys, torch
x = torch.randn(4096, 4096, device="cuda")
first = x @ x
print("working", flush=True)
while not select.select([sys.stdin], [], [], 0)[0]:
    assert torch.equal(x @ x, first)
"""


@pytest.fixture(scope="module")
def here():
    return report()


def only(name, *options, env=None):
    run = gpuready(*FULL, "--only", name, "--duration", "0.2", *options, env=env)
    return run.code, named(run)


def injecting(here, fault, log="/dev/null"):
    return {
        "LD_LIBRARY_PATH": f"{BUILD}/tests/fakes/injector:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "INJECT_INTO": here["drivers"][0]["library"],
        "INJECT": fault,
        "INJECT_LOG": log,
    }


@pytest.mark.parametrize("turn", range(15 if SOAK else 5))
def test_a_healthy_gpu_passes_with_every_sm_and_most_of_its_memory(here, turn):
    run = gpuready(*FULL)
    tests = named(run)
    assert (run.code, run.finding_ids) == (0, []), run
    assert {tests[name]["compute_units"] for name in LOADS} == {here["devices"][0]["compute_units"]}
    assert {tests[name]["instructions"] for name in LOADS} == {"wgmma"}
    assert "8192^3" in tests["load-gemm"]["detail"] and "8192^3" in tests["load-gemm-fp8"]["detail"]
    assert tests["memory"]["tested_bytes"] >= 0.9 * tests["memory"]["free_bytes"]
    assert {tests[name]["status"] for name in HEALTH_TESTS} == {"passed"}, run


@pytest.mark.parametrize("command", [["test", "--via", "driver"], ["health"]])
def test_many_runs_give_no_false_alarm(command):
    for _ in range(200 if SOAK else 20):
        run = gpuready(*command, "--json")
        assert (run.code, run.finding_ids) == (0, []), run


def test_health_gets_the_drivers_answers():
    checks = {check["name"]: check for check in gpuready("health", "--json").json["checks"]}
    assert {checks[name]["status"] for name in HEALTH_TESTS} == {"passed"}, checks
    assert checks["health-driver"]["detail"] == "it asks for no recovery"


@pytest.mark.parametrize(("fault", "status"), [("", "passed"), ("copy", "failed")])
def test_peer_copies_between_two_contexts_of_the_card(here, fault, status):
    env = {**injecting(here, fault), "INJECT_TWIN": 1, "FAKE_GPUS": "Hopper:90,Hopper:90"}
    env["LD_LIBRARY_PATH"] = f"{BUILD}/tests/fakes/nvml:{env['LD_LIBRARY_PATH']}"
    run = gpuready(*FULL, "--only", "bandwidth-peer", "--force", env=env)
    found = [test["status"] for test in run.json["tests"] if test["name"] == "bandwidth-peer"]
    assert found == [status] * 2, run


@pytest.mark.parametrize(
    ("target", "instructions", "loads"),
    [("sm_50", "scalar", WITHOUT_FP8), ("sm_75", "mma", WITHOUT_FP8), ("sm_89", "mma", LOADS)],
)
def test_the_loads_of_older_generations_pass(target, instructions, loads):
    code, tests = only(",".join(loads), "--target", target)
    assert code == 0, [test for test in tests.values() if test["status"] != "passed"]
    assert {tests[name]["instructions"] for name in loads} == {instructions}


@pytest.mark.parametrize(("target", "instructions"), [("sm_90", "wgmma"), ("sm_80", "mma")])
def test_the_tuned_attention_passes_on_every_sm(here, target, instructions):
    code, tests = only("load-attention", "--target", target)
    test = tests["load-attention"]
    assert (code, test["instructions"], test["revision"]) == (0, instructions, 1), test
    assert test["compute_units"] == here["devices"][0]["compute_units"]
    assert "64 heads of 4096" in test["detail"]


@pytest.mark.parametrize("target", ["sm_90", "sm_80"])
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing_in_the_tuned_attention(tool, target, tmp_path):
    log = tmp_path / "log"
    wrapper = ["compute-sanitizer", "--tool", tool, "--target-processes", "all", "--log-file", log]
    options = ["--only", "load-attention", "--duration", "0.01", "--force", "--timeout", "300"]
    # With 80 MiB, each of Hopper's clusters goes on to further tiles.
    options += ["--memory", "80MiB" if target == "sm_90" and tool != "racecheck" else "2MiB"]
    run = gpuready(*FULL, *options, "--target", target, wrapper=wrapper)
    assert (run.code, named(run)["load-attention"]["revision"]) == (0, 1), run
    assert re.search(r"SUMMARY: 0 (errors|hazards)", log.read_text()), log.read_text()


def test_one_flipped_bit_is_found_with_its_address(here, tmp_path):
    code, tests = only("memory", env=injecting(here, "bit", tmp_path / "address"))
    address = (tmp_path / "address").read_text()
    assert code == 1
    assert re.search(
        f"1 word is wrong. At address {address},.*: bit 17$", tests["memory"]["detail"]
    )


@pytest.mark.parametrize(
    ("name", "unit", "when", "target"),
    [
        ("load-gemm", 77, "5", "sm_90"),
        ("load-gemm", 3, "all", "sm_80"),
        ("load-gemm-fp8", 100, "0", "sm_90"),
        ("load-attention", 17, "1", "sm_75"),
        ("load-attention", 41, "1", "sm_90"),
        ("load-attention", 8, "2", "sm_80"),
    ],
)
def test_one_wrong_result_names_its_sm(here, name, unit, when, target):
    code, tests = only(name, "--target", target, env=injecting(here, f"sm:{unit}:{when}"))
    assert (code, tests[name].get("faulty_unit")) == (1, unit), tests[name]


def test_new_ecc_errors_fail(here):
    env = {
        "LD_LIBRARY_PATH": f"{BUILD}/tests/fakes/nvml:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "FAKE_GPUS": "Hopper:90",
        "FAKE_UUID": here["devices"][0]["uuid"],
        "FAKE_NEW_ECC": 1,
    }
    code, tests = only("load-gemm", env=env)
    assert (code, tests["load-gemm"]["status"], tests["health-ecc"]["status"]) == (
        1,
        "passed",
        "failed",
    )


def test_another_process_is_left_alone_and_unharmed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR], **pipes) as neighbour:
        assert neighbour.stdout.readline() == b"working\n"
        run = gpuready(*FULL)
        assert run.code == 3 and named(run)["gpu"]["detail"].startswith("busy: "), run
        run = gpuready("health", "--json")
        assert (run.code, run.finding_ids) == (0, []), run
        assert gpuready("test", "--via", "driver").code == 0
        code, tests = only("load-gemm,memory", "--force")
        assert (code, tests["memory"]["tested_bytes"]) == (0, 1 << 30), tests
    assert neighbour.returncode == 0
