"""The kernels on a real Hopper GPU, which can run every family that is proven on hardware."""

import os
import re
import shutil
import subprocess

import pytest

from support import (
    ADA_TESTS,
    AMPERE_TESTS,
    HOPPER_TESTS,
    SCALAR_TESTS,
    TURING_TESTS,
    gpuready,
    script,
    statuses,
)

ROUTES = ["toolchain", "rtc", "driver"]


def all_passed(names, via):
    return dict.fromkeys(names | ({"program scalar"} if via == "toolchain" else set()), "passed")


def sabotaged(tmp_path, edit):
    """An environment whose nvcc edits each source before the real one compiles it."""
    script(
        tmp_path / "bin/nvcc",
        f"for a; do case $a in *.cu) sed -i '{edit}' \"$a\";; esac; done\n"
        f'exec {shutil.which("nvcc")} "$@"',
    )
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize("via", ROUTES)
def test_every_test_passes_by_every_route(via):
    run = gpuready("test", "--via", via, "--json")
    assert (run.code, run.json["verdict"]) == (0, "passed"), run
    assert statuses(run) == all_passed(HOPPER_TESTS, via)


def test_the_default_route_uses_exactly_the_printed_flags():
    result = gpuready("test", "--json").json
    assert result["via"] == "toolchain"
    assert result["flags"] == gpuready("flags", "nvcc").out.strip()


@pytest.mark.parametrize("via", ROUTES)
@pytest.mark.parametrize(
    ("target", "names"), [("sm_75", TURING_TESTS), ("sm_80", AMPERE_TESTS), ("sm_89", ADA_TESTS)]
)
def test_older_generations_pass_as_ptx(via, target, names):
    run = gpuready("test", "--via", via, "--target", target, "--portable", "--json")
    assert statuses(run) == all_passed(names, via), run


def test_the_scalar_path_passes_alone():
    run = gpuready("test", "--via", "driver", "--target", "sm_50", "--json")
    assert statuses(run) == all_passed(SCALAR_TESTS, "driver"), run


def test_plain_and_specific_code_for_several_targets_pass_together():
    run = gpuready("test", "--target", "sm_80,sm_90,sm_120", "--json")
    ran = {t["target"] for t in run.json["tests"] if t["status"] == "passed"}
    assert (run.code, ran) == (0, {"sm_90a"}), run


@pytest.mark.parametrize("via", ["toolchain", "rtc"])
def test_the_machine_code_holds_tensor_core_instructions(via, tmp_path):
    assert gpuready("test", "--via", via, "--keep", tmp_path).code == 0
    found = {}
    for image in tmp_path.glob("*bin"):
        listing = subprocess.check_output(["cuobjdump", "-sass", image], text=True)
        found[image.name.split(".")[0]] = set(re.findall(r"\b[A-Z]+MMA\b", listing))
    if via == "toolchain":
        assert found.pop("headers") == set()
    assert found == {"scalar": set(), "mma": {"HMMA", "IMMA"}, "wgmma": {"HGMMA", "IGMMA", "QGMMA"}}


def under_sanitizer(tool, via, tmp_path, env=None):
    log = tmp_path / "log"
    wrapper = ["compute-sanitizer", "--tool", tool, "--target-processes", "all", "--log-file", log]
    run = gpuready("test", "--via", via, "--timeout", "60", wrapper=wrapper, env=env, timeout=150)
    return run, log.read_text()


@pytest.mark.parametrize("via", ["toolchain", "driver"])
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_compute_sanitizer_finds_nothing(tool, via, tmp_path):
    run, log = under_sanitizer(tool, via, tmp_path)
    assert run.code == 0, run
    assert re.search(r"SUMMARY: 0 (errors|hazards)", log), log


def test_compute_sanitizer_does_see_the_workers(tmp_path):
    """With a race, which spoils the results and cannot fault the card."""
    env = sabotaged(tmp_path, "s/bar.sync 0;//")
    _, log = under_sanitizer("racecheck", "toolchain", tmp_path, env)
    assert "Race reported between" in log, log


@pytest.mark.parametrize(
    ("edit", "failing", "cause"),
    [
        ("s/member() \\* 2 + e % 2/member() * 2 + 1 - e % 2/", "mma", r"element \[0\]\[0\] is"),
        ("s/? first_query + own_row + 1/? first_query + own_row + 2/", "causal", r"element \[0\]"),
        (
            "s/s.rescale.row. = power_of_two(earlier - maximum)/s.rescale[row] = 1/",
            "attention",
            "elem",
        ),
        ("s/if (row < p.rows && column/if (row <= p.rows \\&\\& column/", "gemm", "past the end"),
    ],
    ids=["lane-layout", "causal-mask", "online-softmax", "bounds"],
)
def test_a_wrong_kernel_fails_with_the_cause(edit, failing, cause, tmp_path):
    run = gpuready("test", "--json", env=sabotaged(tmp_path, edit))
    assert run.code == 1, run
    for test in run.json["tests"]:
        expected = failing in f"{test['name']} {test['instructions']}"
        assert test["status"] == ("failed" if expected else "passed"), test
        assert not expected or re.search(cause, test["detail"]), test


@pytest.mark.parametrize("via", ["toolchain", "rtc"])
def test_machine_code_for_another_major_fails_with_the_cause(via):
    run = gpuready("test", "--via", via, "--target", "sm_80", "--json")
    assert (run.code, run.json["verdict"]) == (1, "failed")
    for test in run.json["tests"]:
        assert test["status"] == "failed" and "no kernel image is available" in test["detail"], test
