"""The tuned kernels' embedded PTX, on the fake driver's interpreter."""

import json
import re

import pytest

from support import named, write

FULL = ["test", "--level", "full", "--via", "driver", "--duration", "0.001", "--json"]
ATTENTION = [*FULL, "--only", "load-attention"]
SMALL = ["--memory", "1MiB"]


@pytest.fixture
def machine(machine):
    machine.drivers("nvml", "cuda")
    machine.env.update(FAKE_UNITS=6, FAKE_GPUS="H100:90")
    return machine


@pytest.mark.parametrize(("target", "instructions"), [("sm_90", "wgmma"), ("sm_80", "mma")])
def test_attention_agrees_with_the_cpu_over_several_steps_tiles_and_heads(
    machine, target, instructions
):
    run = machine.run(*ATTENTION, "--memory", "2MiB", "--target", target, FAKE_UNITS=4)
    test = named(run)["load-attention"]
    assert (run.code, test["instructions"], test["revision"]) == (0, instructions, 1), run
    assert "bf16, 2 heads of 512, 3 passes on 4 of 4 SMs" in test["detail"]
    assert test["rate"] == pytest.approx(4 * 2 * 512 * 512 * 128 / 1e12 * 10, 1e-4)


def test_a_kernel_that_would_wait_for_registers_is_not_launched(machine):
    run = machine.run(*ATTENTION, *SMALL, FAKE_REGISTERS=160)
    assert run.code == 3 and "too few registers" in named(run)["load-attention"]["detail"], run


@pytest.mark.parametrize(
    ("test", "target", "edit", "cause"),
    [
        (
            "attention",
            "sm_90",
            "wait_group.sync.aligned 1|wait_group.sync.aligned 2",
            "is read before",
        ),
        ("attention", "sm_90", "1, 1, 1, 1;|1, 1, 1, 0;", "the CPU makes it"),
        ("attention", "sm_90", "bar.arrive|fence.", "waits for ever at bar.sync"),
        ("attention", "sm_90", "cp.async.bulk.wait_group 0|fence.", "leaves work unfinished"),
        ("attention", "sm_80", "x4.trans|x4.plain", "the CPU makes it"),
        ("attention", "sm_80", "bar.sync|fence.", "the CPU makes it|differ|gave a wrong"),
        ("gemm", "sm_90", "wait_group.sync.aligned 1|wait_group.sync.aligned 2", "still reads"),
        ("gemm", "sm_80", "wait_group 1|wait_group 2", "the CPU makes it|unfinished"),
    ],
)
def test_a_kernel_with_a_wrong_wait_or_layout_does_not_pass(machine, test, target, edit, cause):
    memory = "2MiB" if test == "gemm" else "1MiB"  # for a GEMM to go round its ring
    options = ["--only", f"load-{test}", "--memory", memory, "--target", target]
    run = machine.run(*FULL, *options, FAKE_PTX_EDIT=edit)
    assert run.code != 0 and re.search(cause, named(run)[f"load-{test}"]["detail"]), run


def test_an_untuned_rate_of_attention_is_no_baseline(machine):
    old = machine.run(*ATTENTION, *SMALL, "--target", "sm_75").json
    new = machine.run(*ATTENTION, *SMALL)
    [earlier] = [test for test in old["tests"] if test["name"] == "load-attention"]
    assert "revision" not in earlier
    earlier.update(rate=1000, tested_bytes=named(new)["load-attention"]["tested_bytes"])
    write(machine.folder / "old.json", json.dumps(old))
    write(machine.folder / "new.json", new.out)
    run = machine.run(*ATTENTION, *SMALL, "--baseline", "old.json")
    assert run.code == 0 and named(run)["load-attention"]["detail"].endswith("not compared"), run
    assert machine.run(*ATTENTION, *SMALL, "--baseline", "new.json", FAKE_SLOW=0).code == 1
