"""`gpuready test --level full` on fake drivers, which run the kernels' own source on the CPU."""

import json
import os
import pty
import re
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest

from support import BUILD, HEALTH_TESTS, PROGRAM, named, need_amd_kernels, write

FULL = ["test", "--level", "full", "--via", "driver"]
BRIEF = [*FULL, "--duration", "0.001", "--json"]
SMALL = [*BRIEF, "--memory", "1MiB"]
CHEAP = [*SMALL, "--only", "bandwidth-device"]


@pytest.fixture
def machine(machine):
    machine.drivers("nvml", "cuda", "hip")
    machine.env.update(FAKE_UNITS=6, FAKE_GPUS="GTX 1080:61")
    return machine


def failures(run):
    return {t["name"]: t["detail"] for t in run.json["tests"] if t["status"] == "failed"}


@pytest.mark.parametrize(
    ("gpu", "gemm", "fp8", "attention"),
    [
        ("61", "scalar fp16", None, "scalar fp16"),
        ("75", "mma fp16", None, "mma fp16"),
        ("86", "mma bf16", None, "mma bf16"),
        ("120", "mma bf16", "mma fp8", "mma bf16"),
        ("90", "wgmma bf16", "wgmma fp8", "wgmma bf16"),
        ("gfx942", "mfma bf16", "mfma fp8-fnuz", "mfma bf16"),
        ("gfx1100", "wmma bf16", None, "wmma bf16"),
        ("gfx1201", "wmma bf16", "wmma fp8", "wmma bf16"),
    ],
)
def test_each_family_passes_with_its_own_loads(machine, gpu, gemm, fp8, attention):
    if "gfx" in gpu:
        need_amd_kernels(gpu)
    amd = {"FAKE_AMD": f"GPU:{gpu}", "FAKE_GPUS": ""}
    run = machine.run(*SMALL, **(amd if "gfx" in gpu else {"FAKE_GPUS": f"GPU:{gpu}"}))
    assert (run.code, run.json["verdict"], run.json["level"]) == (0, "passed", "full"), run
    loads = {
        name: f"{test['instructions']} {test['detail'].split()[2][:-1]}"
        for name, test in named(run).items()
        if name.startswith("load")
    }
    expected = {"load-gemm": gemm, "load-gemm-fp8": fp8, "load-attention": attention}
    assert loads == {name: kernel for name, kernel in expected.items() if kernel}
    assert {*HEALTH_TESTS, "memory", "bandwidth-device", "bandwidth-host"} < named(run).keys()


def test_rates_are_the_work_over_the_time_of_the_events(machine):
    tests = named(machine.run(*SMALL))  # on the fake, everything takes 0.1 s
    work = {
        "load-gemm": (2 * 256**3 / 1e12, "TFLOP/s"),
        "load-attention": (4 * 32 * 64**3 / 1e12, "TFLOP/s"),
        "bandwidth-device": (2 * 2**19 / 1e9, "GB/s"),
        "bandwidth-host": (2**18 / 1e9, "GB/s"),
    }
    for name, (amount, unit) in work.items():
        assert (tests[name]["rate"], tests[name]["unit"]) == (
            pytest.approx(amount * 10, 1e-4),
            unit,
        )
    assert tests["load-gemm"]["compute_units"] == 6


@pytest.mark.parametrize(
    ("options", "env", "mebibytes"),
    [
        ([], {}, 3891),
        (["--memory", "50%"], {}, 2048),
        (["--memory", "3GiB"], {"FAKE_DISPLAY": 1}, 3072),
        ([], {"FAKE_DISPLAY": 1, "FAKE_USED_MIB": 900}, 1024),
        ([], {"FAKE_INTEGRATED": 1}, 1024),
        (["--force"], {"FAKE_BUSY": 0}, 1024),
    ],
)
@pytest.mark.linux
def test_memory_takes_its_share_and_little_of_a_gpu_that_others_need(
    machine, options, env, mebibytes
):
    run = machine.run(*BRIEF, "--only", "memory", *options, FAKE_FREE_MIB=4096, **env)
    test = named(run)["memory"]
    assert (run.code, test["free_bytes"] >> 20) == (0, 4096)
    assert mebibytes - 1 <= test["tested_bytes"] >> 20 <= mebibytes


def inject(machine, fault, only, **env):
    machine.drivers("injector", "nvml")
    env.update(INJECT=fault, INJECT_LOG=machine.folder / "address")
    return machine.run(
        *SMALL, "--only", only, INJECT_INTO=BUILD / "tests/fakes/cuda/libcuda.so.1", **env
    )


@pytest.mark.linux
def test_one_flipped_bit_is_found_with_its_address(machine):
    run = inject(machine, "bit", "memory")
    address = (machine.folder / "address").read_text()
    assert run.code == 1
    assert re.search(f"1 word is wrong. At address {address},.*: bit 17$", failures(run)["memory"])


@pytest.mark.linux
@pytest.mark.parametrize(("fault", "test", "bit"), [("copy", "device", 63), ("trip", "host", 3)])
def test_a_copy_that_spoils_its_data_fails(machine, fault, test, bit):
    run = inject(machine, fault, "bandwidth-device,bandwidth-host")
    [(name, detail)] = failures(run).items()
    assert (run.code, name) == (1, f"bandwidth-{test}") and detail.endswith(f"bit {bit}")


@pytest.mark.linux
@pytest.mark.parametrize(
    ("capability", "only", "unit", "when"),
    [
        (61, "load-gemm", 4, "0"),
        (61, "load-gemm", 3, "2"),
        (61, "load-gemm", 1, "all"),
        (61, "load-attention", 5, "1"),
        (80, "load-attention", 1, "1"),
        (90, "load-attention", 4, "1"),
        (90, "load-gemm-fp8", 4, "1"),
    ],
)
def test_one_wrong_result_names_its_sm_whichever_pass_it_is_in(
    machine, capability, only, unit, when
):
    run = inject(machine, f"sm:{unit}:{when}", only, FAKE_GPUS=f"GPU:{capability}")
    assert (run.code, named(run)[only]["faulty_unit"]) == (1, unit), run
    assert re.fullmatch(f"SM {unit} gave a wrong element .*: bit 0", failures(run)[only])


@pytest.mark.parametrize(
    ("fault", "name", "cause"),
    [
        ("kernel=askew", "load-gemm", "is 1000 in every pass, and the CPU makes it"),
        ("kernel=blind", "hardware", "did not find a bit that was flipped on purpose"),
        ("cuEventElapsedTime=719", "load-gemm", "the kernel trapped"),
        ("cuEventElapsedTime=crash", "load-gemm", "the kernel gemm_fp16_scalar crashed"),
        ("cuEventElapsedTime=hang", "load-gemm", "the kernel gemm_fp16_scalar gave no answer in 4"),
    ],
)
def test_a_fault_under_load_fails_with_its_cause(machine, fault, name, cause):
    run = machine.run(*SMALL, "--only", "load-gemm", "--timeout", "4", FAKE_FAULT=fault)
    assert run.code == 1 and cause in failures(run)[name], run


@pytest.mark.parametrize("fault", ["kernel=askew", "kernel=blind"])
def test_a_steady_fault_of_a_kernel_that_never_met_hardware_is_inconclusive(machine, fault):
    amd = {"FAKE_AMD": "RX 6800:gfx1030", "FAKE_GPUS": ""}
    run = machine.run(*SMALL, "--only", "load-gemm", FAKE_FAULT=fault, **amd)
    assert run.code == 3 and "inconclusive" in {t["status"] for t in run.json["tests"]}, run


def test_a_gpu_that_fails_the_quick_tests_gets_no_load(machine):
    run = machine.run(*SMALL, FAKE_FAULT="kernel=lazy")
    assert (run.code, named(run)["hardware"]["detail"]) == (1, "its quick tests failed")


def test_a_host_that_will_not_pin_memory_is_no_fault_of_the_gpu(machine):
    run = machine.run(*SMALL, "--only", "bandwidth-host,memory", FAKE_FAULT="cuMemHostAlloc=304")
    statuses = [named(run)[name]["status"] for name in ("bandwidth-host", "memory")]
    assert (run.code, statuses) == (3, ["skipped", "passed"])


@pytest.mark.parametrize(
    ("env", "name", "cause"),
    [
        ({"FAKE_ECC": 5, "FAKE_NEW_ECC": 1}, "health-ecc", "rose from 5"),
        ({"FAKE_REMAP_PENDING": 1}, "health-remap", "waiting to be remapped"),
        ({"FAKE_REMAP_FAILED": 1}, "health-remap", "could not be remapped"),
        ({"FAKE_SLOWDOWN": 0x48}, "health-slowdown", "by heat"),
        ({"FAKE_SLOWDOWN": 0x20}, "health-slowdown", "by heat"),
        ({"FAKE_SLOWDOWN": 0x88}, "health-slowdown", "brake"),
        ({"FAKE_SLOWDOWN": 0x08}, "health-slowdown", "hardware protection"),
        ({"FAKE_LANES": 4}, "health-pcie", "stayed at x4"),
        ({"FAKE_RECOVERY": 1}, "health-driver", "asks for a reset"),
        ({"FAKE_ECC": 5, "FAKE_RECOVERY": -1}, "health-ecc", "5 uncorrected errors"),
        ({"FAKE_LINKS": 18, "FAKE_NEW_RECOVERIES": 1}, "health-links", "trained again"),
    ],
)
def test_bad_health_fails(machine, env, name, cause):
    run = machine.run(*CHEAP, **env)
    [(failed, detail)] = failures(run).items()
    assert (run.code, failed) == (1, name) and cause in detail


def test_a_gpu_that_is_lost_under_load_fails(machine):
    run = machine.run(*CHEAP, FAKE_FAULT="nvmlDeviceGetTotalEccErrors=15")
    assert run.code == 1 and "has lost the GPU" in failures(run)["health-ecc"]


def test_contained_errors_a_power_cap_and_a_passing_slowdown_are_healthy(machine):
    run = machine.run(*CHEAP, FAKE_ECC=5, FAKE_SLOWDOWN=8, FAKE_SLOWDOWN_SAMPLES=2)
    assert (run.code, {named(run)[name]["status"] for name in HEALTH_TESTS}) == (0, {"passed"})


@pytest.mark.parametrize(
    "env",
    [{"FAKE_LANES": 8}, {"FAKE_SLOWDOWN": 0x20, "FAKE_FAULT": "nvmlDeviceGetTotalEccErrors=3"}],
)
def test_what_clouds_and_laptops_do_by_design_is_a_warning(machine, env):
    run = machine.run(*CHEAP, **env)
    assert (run.code, run.finding_ids) == (0, ["gpu-held-back"])


def test_a_process_that_comes_during_the_load_gets_the_gpu(machine):
    env = {"FAKE_FREE_MIB": 8000, "FAKE_NEWCOMER_MIB": 600}
    run = machine.run(*SMALL, "--only", "bandwidth-device,memory", **env)
    assert run.code == 3 and named(run)["memory"]["detail"].startswith("busy: ")


def test_a_test_that_is_asked_for_and_has_no_kernel_is_a_gap(machine):
    run = machine.run(*SMALL, "--only", "load-gemm-fp8,memory")
    assert (run.code, named(run)["load-gemm-fp8"]["status"]) == (3, "skipped")


def test_a_query_that_is_denied_is_unknown(machine):
    queries = ["TotalEccErrors", "RemappedRows", "CurrentClocksEventReasons", "CurrPcieLinkWidth"]
    run = machine.run(*CHEAP, FAKE_FAULT=" ".join(f"nvmlDeviceGet{q}=4" for q in queries))
    found = {(named(run)[name]["status"], named(run)[name]["detail"][:7]) for name in HEALTH_TESTS}
    assert (run.code, found) == (0, {("skipped", "unknown")})


def test_health_that_could_not_be_watched_is_a_gap(machine):
    machine.env["FAKE_FAULT"] = "nvmlDeviceGetRemappedRows=crash"
    run = machine.run(*CHEAP)
    assert run.code == 3 and named(run)["gpu"]["detail"].startswith("it may be in use")
    run = machine.run(*CHEAP, "--force")
    assert run.code == 3 and "NVML crashed" in named(run)["health"]["detail"]


@pytest.mark.parametrize("env", [{"FAKE_BUSY": 0}, {"FAKE_USED_MIB": 600}])
def test_a_busy_gpu_gets_no_context_at_the_full_level_and_is_shared_at_the_quick_one(machine, env):
    run = machine.run(*CHEAP, **env)
    assert run.code == 3 and named(run)["gpu"]["detail"].startswith("busy: ")
    assert machine.calls("cuDevicePrimaryCtxRetain") == []
    assert machine.run(*CHEAP, "--force", **env).code == 0
    assert machine.run("test", "--via", "driver", **env).code == 0


@pytest.mark.linux
def test_without_nvml_the_free_memory_shows_a_busy_gpu(machine):
    machine.drivers("cuda")
    assert machine.run(*CHEAP).code == 0
    run = machine.run(*CHEAP, FAKE_USED_MIB=9000)
    assert run.code == 3 and named(run)["hardware"]["detail"].startswith("busy: 8.7 GiB")


@pytest.mark.parametrize(("mode", "busy", "code"), [(3, 0, 3), (3, -1, 0), (2, -1, 3)])
def test_the_quick_level_heeds_the_compute_mode(machine, mode, busy, code):
    assert machine.run("test", "--via", "driver", FAKE_MODE=mode, FAKE_BUSY=busy).code == code
    assert bool(machine.calls("cuDevicePrimaryCtxRetain")) == (code == 0)


def test_every_mig_instance_has_its_own_worker_and_a_busy_one_is_spared(machine):
    run = machine.run(*CHEAP, FAKE_GPUS="A100:61:3", FAKE_BUSY=2)
    found = [
        (t["uuid"][:8], t["status"])
        for t in run.json["tests"]
        if t["name"] in ("gpu", "health-ecc")
    ]
    assert sorted(found) == [
        ("MIG-0001", "passed"),
        ("MIG-0002", "skipped"),
        ("MIG-0003", "passed"),
    ]
    assert len(set(machine.calls("cuMemcpyDtoD_v2"))) == 2


def test_a_gpu_far_behind_its_twins_is_flagged(machine):
    machine.env["FAKE_GPUS"] = "P4:61,P4:61,GTX 1050:61"
    assert machine.run(*CHEAP, FAKE_SLOW=2).finding_ids == []
    run = machine.run(*CHEAP, FAKE_SLOW=1)
    [finding] = run.json["findings"]
    assert (run.code, finding["id"]) == (0, "gpu-behind-twins")
    assert finding["summary"].startswith("GPU 1 ") and "50% behind" in finding["evidence"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_baseline_fails_a_gpu_that_has_fallen_behind(machine, encoding):
    (machine.folder / "then.json").write_text(machine.run(*CHEAP).out, encoding=encoding)
    compared = [*CHEAP, "--baseline", "then.json"]
    assert machine.run(*compared).code == 0
    run = machine.run(*compared, FAKE_SLOW=0)
    assert run.code == 1 and "50% behind" in failures(run)["bandwidth-device"]
    assert machine.run(*compared, "--margin", "51", FAKE_SLOW=0).code == 0


def test_a_baseline_serves_other_gpus_of_its_model_and_no_others(machine):
    write(machine.folder / "then.json", machine.run(*CHEAP, "--redact").out)
    compared = [*CHEAP, "--baseline", "then.json"]
    assert machine.run(*compared, FAKE_SLOW=0).code == 1
    assert machine.run(*compared, "--memory", "2MiB").code == 3
    run = machine.run(*compared, FAKE_GPUS="P4:61")
    assert (run.code, named(run)["bandwidth-device-baseline"]["status"]) == (3, "skipped")


@pytest.mark.parametrize(("gpus", "code"), [("P4:61,P4:61", 0), ("P4:61", 1), ("", 1)])
def test_a_missing_gpu_fails_when_it_is_expected(machine, gpus, code):
    run = machine.run("test", "--via", "driver", "--expect-gpus", "2", "--json", FAKE_GPUS=gpus)
    assert (run.code, named(run)["gpu-count"]["detail"]) == (
        code,
        f"{gpus.count(':')} usable, 2 expected",
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--duration 5", "need --level full"),
        ("--level full --compile-only", "uses no GPU"),
        ("--level full --duration 0", "above 0"),
        ("--level full --memory 90", "neither a share"),
        ("--level full --memory 101%", "neither a share"),
        ("--level full --only gemm", "not one of: load-gemm,"),
        ("--level full --margin 5", "needs --baseline"),
        ("--level full --baseline absent.json", "absent.json"),
        ("--level full --baseline quick.json", "holds no rate"),
        ("--level full --baseline bad.json", "tests[0].rate: expected a number"),
        ("--junit absent/out.xml", "its folder does not exist"),
        ("--expect-gpus 1.5", "whole number"),
    ],
)
def test_bad_options_are_refused_before_any_gpu_is_touched(machine, arguments, cause):
    write(machine.folder / "quick.json", '{"verdict": "passed", "tests": []}')
    write(machine.folder / "bad.json", '{"tests": [{"rate": "fast"}]}')
    run = machine.run("test", *arguments.split())
    assert (run.code, run.out) == (2, "") and cause in run.err, run
    assert machine.calls("cuInit") == []


def test_the_summary_is_added_to_its_file_and_outside_text_stays_text(machine):
    summary = write(machine.folder / "summary.md", "earlier\n")
    options = ["--summary", "summary.md", "--junit", "out.xml"]
    machine.run(*CHEAP, *options, FAKE_GPUS="<b>|[x](y):61", FAKE_LANES=4)
    lines = summary.read_text().splitlines()
    assert lines[0] == "earlier" and lines[2].startswith("### gpuready test failed: ")
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines[4:]} == {5}
    assert r"| GPU 0 (\<b\>\|\[x\](y)) | health-pcie | failed | the link stayed" in lines[-1]
    [failure] = ElementTree.parse(machine.folder / "out.xml").findall(".//failure/..")
    assert failure.get("name") == "health-pcie"


def burn_in(machine, fault=None, **streams):
    options = [
        "--duration",
        "600",
        "--timeout",
        "3",
        "--memory",
        "1MiB",
        "--only",
        "bandwidth-device,memory",
    ]
    env = machine.environment(TERM="xterm", FAKE_FAULT=fault)
    return subprocess.Popen(
        [PROGRAM, *FULL, "--json", *options], env=env, stdout=subprocess.PIPE, **streams
    )


@pytest.mark.linux
def test_a_burn_in_outlives_the_timeout_and_stops_with_its_results_so_far(machine):
    process = burn_in(machine, stderr=subprocess.PIPE)
    assert process.stderr.readline() == b"Running the quick tests\n"
    lines = (
        re.fullmatch(rb"Loading 1 GPU: (\d+) of about 600 s\n", line) for line in process.stderr
    )
    assert any(line and int(line[1]) > 3 for line in lines)
    process.send_signal(signal.SIGINT)
    tests = {t["name"]: t for t in json.loads(process.communicate()[0])["tests"]}
    assert process.returncode == 3 and tests["bandwidth-device"]["rate"] > 0
    assert tests["bandwidth-device"]["detail"].startswith("interrupted, with no fault so far")
    assert (tests["memory"]["detail"], tests["health-ecc"]["status"]) == ("interrupted", "passed")


@pytest.mark.linux
def test_a_terminal_gets_a_bar_and_a_cancelled_job_is_no_failure(machine):
    ours, theirs = pty.openpty()
    process = burn_in(machine, stderr=theirs)
    shown = b""
    while b"Loading" not in shown:
        shown += os.read(ours, 4096)
    for pid in sorted(machine.living(), key=lambda pid: pid != process.pid):  # as a scheduler does
        os.kill(pid, signal.SIGTERM)
    process.communicate()
    assert process.returncode == 3 and b"\r\x1b[K[                    ] Loading" in shown


def loading(machine):
    machine.wait_until(lambda: machine.calls("cuMemcpyDtoD_v2"))
    return int(machine.calls("cuMemcpyDtoD_v2")[0].split()[1])


@pytest.mark.linux
def test_ctrl_c_ends_a_stuck_quick_test_too(machine):
    process = burn_in(machine, "cuCtxSynchronize=hang")
    machine.wait_until(lambda: machine.calls("cuCtxSynchronize"))
    process.send_signal(signal.SIGINT)
    details = {test["detail"] for test in json.loads(process.communicate()[0])["tests"]}
    assert (process.returncode, details) == (3, {"interrupted"})


@pytest.mark.linux
def test_ctrl_c_keeps_a_crash_that_came_before_it(machine):
    machine.env["FAKE_GPUS"] = "P4:61,P4:61"
    process = burn_in(machine)
    worker = loading(machine)
    os.kill(worker, signal.SIGSEGV)
    machine.wait_until(lambda: not os.path.exists(f"/proc/{worker}"))
    process.send_signal(signal.SIGINT)
    assert b'"status": "failed"' in process.communicate()[0] and process.returncode == 1


@pytest.mark.linux
def test_a_suspension_longer_than_the_timeout_is_no_hang(machine):
    process = burn_in(machine)
    loading(machine)
    pids = sorted(machine.living(), key=lambda pid: pid != process.pid)
    for number, pause in ((signal.SIGSTOP, 4), (signal.SIGCONT, 0.5)):
        for pid in pids:
            os.kill(pid, number)
            time.sleep(0.05)
        time.sleep(pause)
    process.send_signal(signal.SIGINT)
    assert b"gave no answer" not in process.communicate()[0] and process.returncode == 3
