"""NVML and the CUDA driver, as fakes that work and that fail in every way."""

import os
import signal
import subprocess

import pytest

from support import PROGRAM, SEGFAULT, WINDOWS, probe_named

UNLIKE = "A10:86,H200:90"  # CUDA counts the second one first


def test_the_report_joins_what_nvml_and_cuda_say(machine):
    document = machine.report()
    gpu = document["devices"][0]
    assert gpu.pop("features")[-2:] == ["wgmma", "vmm"]
    assert gpu == {
        "vendor": "nvidia",
        "name": "H200",
        "target": "sm_90",
        "state": "ok",
        "ordinal": 0,
        "pci": "fa4e:1a:00.0",
        "uuid": "GPU-0000abab-abab-abab-abab-abababababab",
        "memory_bytes": 80 << 30,
        "physical_memory_bytes": (80 << 30) + (512 << 20),
        "integrated": False,
        "vmm": True,
        "compute_mode": "default",
        "compute_units": 132,
        "warp_size": 32,
        "shared_memory_bytes": 232448,
        "max_threads_per_block": 1024,
        "registers_per_block": 65536,
        "l2_bytes": 1 << 20,
    }
    assert (document["drivers"][0]["version"], document["drivers"][0]["api"]) == (
        "580.95.05",
        "13.0",
    )


def test_unlike_gpus_are_joined_by_identity_and_not_by_index(machine):
    assert machine.gpus("ordinal", "name", "pci", FAKE_GPUS=UNLIKE) == [
        (0, "H200", "fa4e:1b:00.0"),
        (1, "A10", "fa4e:1a:00.0"),
    ]


@pytest.mark.parametrize(
    ("gpus", "env", "targets", "starts_cuda"),
    [
        ("H200:90", {}, "sm_90a", False),
        (UNLIKE, {}, "sm_86 sm_90a", False),
        ("A10:86,A10:86", {"CUDA_VISIBLE_DEVICES": "1"}, "sm_86", False),
        (UNLIKE, {"CUDA_VISIBLE_DEVICES": "GPU-0000"}, "sm_86", False),
        (UNLIKE, {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "sm_86", False),
        (UNLIKE, {"CUDA_VISIBLE_DEVICES": "0"}, "sm_90a", True),
        ("A100:80:2", {}, "sm_80", True),
        ("Orin:87", {"FAKE_FAULT": "nvmlDeviceGetCudaComputeCapability=3"}, "sm_87", True),
        ("Orin:87", {"FAKE_FAULT": "nvmlInit_v2=9"}, "sm_87", True),
    ],
)
def test_flags_start_cuda_only_when_nvml_cannot_tell(machine, gpus, env, targets, starts_cuda):
    machine.toolkit(targets="sm_80 sm_86 sm_87 sm_90 sm_90a")
    assert machine.run("flags", "targets", FAKE_GPUS=gpus, **env).out == targets + "\n"
    assert bool(machine.calls("cuInit")) == starts_cuda


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("0", "sm_90a"),
        ("1", "sm_86"),
        ("1,0", "sm_86 sm_90a"),
        ("gpu-0100", "sm_90a"),
        ("FA4E:1A:00.0", "sm_86"),
    ],
)
def test_device_takes_the_runtimes_ordinals_uuids_and_addresses(machine, device, expected):
    machine.toolkit()
    assert (
        machine.run("flags", "targets", "--device", device, FAKE_GPUS=UNLIKE).out == expected + "\n"
    )


def test_a_device_that_is_not_there_is_bad_usage(machine):
    run = machine.run("flags", "nvcc", "--device", "3")
    assert run.code == 2 and "no GPU 3. Found: GPU 0 (H200)" in run.err


@pytest.mark.parametrize("value", ["", "-1", "all", "4"])
def test_hidden_gpus_are_reported_and_not_built_for(machine, value):
    assert machine.gpus("state", "ordinal", CUDA_VISIBLE_DEVICES=value) == [("hidden", None)]
    run = machine.run("flags", "nvcc", CUDA_VISIBLE_DEVICES=value)
    assert (run.code, run.out) == (3, "") and "devices-hidden" in run.err


def test_mig_instances_are_the_devices(machine):
    env = {"FAKE_GPUS": "A100:80:2", "CUDA_VISIBLE_DEVICES": "MIG-0002"}
    gpus = machine.gpus("uuid", "parent_uuid", "state", "memory_bytes", **env)
    assert [(uuid[:8], parent[:8], *rest) for uuid, parent, *rest in gpus] == [
        ("MIG-0002", "GPU-0000", "ok", 10 << 30),
        ("MIG-0001", "GPU-0000", "hidden", 10 << 30),
    ]


def test_mig_with_no_instance_is_unusable(machine):
    [(state, detail)] = machine.gpus("state", "detail", FAKE_GPUS="A100:80:-1")
    assert state == "unusable" and "MIG is on" in detail


@pytest.mark.parametrize(
    ("code", "finding", "reason"),
    [
        (34, "libcuda-is-stub", "stub"),
        (100, "device-unusable", "finds no GPU"),
        (802, "fabric-manager-802", "fabric manager"),
        (803, "driver-userspace-mismatch-803", "different drivers"),
        (804, "forward-compat-unsupported-804", "forward compatibility"),
        (999, "nvidia-uvm-broken", "nvidia_uvm"),
        (4242, "device-unusable", "failed with 4242"),
    ],
)
def test_a_failed_start_gives_its_real_reason(machine, code, finding, reason):
    machine.env["FAKE_FAULT"] = f"cuInit={code}"
    document = machine.report()
    probe = probe_named(document, "cuda-driver")
    assert (probe["status"], probe["code"]) == ("failed", code) and reason in probe["detail"]
    assert (document["devices"][0]["state"], document["devices"][0]["target"]) == (
        "unusable",
        "sm_90",
    )
    assert f"error[{'device-unusable' if WINDOWS else finding}]" in machine.run().out
    run = machine.run("test", "--via", "driver")
    assert run.code == 1 and reason in run.out


def test_has_vmm_asks_the_driver(machine):
    assert machine.run("has", "vmm").code == 0
    assert machine.run("has", "vmm", FAKE_VMM="0").code == 1
    run = machine.run("has", "vmm", FAKE_FAULT="cuInit=999")
    assert (run.code, run.out) == (3, "")


@pytest.mark.parametrize(
    ("fault", "probe", "status", "detail"),
    [
        ("cuInit=crash", "cuda-driver", "crashed", f"cuInit crashed with {SEGFAULT}"),
        ("cuInit=abort", "cuda-driver", "crashed", "driver: assertion failed"),
        ("cuInit=exit", "cuda-driver", "crashed", "cuInit exited with status 0"),
        ("cuInit=hang", "cuda-driver", "timeout", "cuInit gave no answer in"),
        ("cuDeviceGetAttribute=crash", "cuda-driver", "crashed", "device queries"),
        ("nvmlInit_v2=crash", "nvml", "crashed", "nvmlInit crashed"),
        ("nvmlInit_v2=hang", "nvml", "timeout", "nvmlInit gave no answer in"),
        ("nvmlInit_v2=18", "nvml", "failed", "nvmlInit failed with 18"),
    ],
)
def test_a_faulty_library_is_named_and_the_rest_survives(machine, fault, probe, status, detail):
    machine.toolkit()
    run = machine.run("report", "--timeout", "2", FAKE_FAULT=fault)
    assert run.code == 0 and run.seconds < 30  # the fake would hang for 300
    assert probe_named(run.json, probe)["status"] == status
    assert detail in probe_named(run.json, probe)["detail"] and detail in run.err
    assert run.json["devices"][0]["target"] == "sm_90"
    assert run.json["toolkits"][0]["version"] == "13.0.88"


def test_two_hanging_libraries_share_one_deadline_and_leave_the_gpus_unknown(machine):
    machine.env["FAKE_FAULT"] = "cuInit=hang nvmlInit_v2=hang"
    document = machine.report("--timeout", "1", "--vendor", "amd")
    assert "devices" not in document
    assert "nvidia" not in [driver["vendor"] for driver in document.get("drivers", [])]
    assert [probe_named(document, name)["status"] for name in ("nvml", "cuda-driver")] == [
        "timeout"
    ] * 2
    run = machine.run("flags", "nvcc", "--timeout", "1", "--json")
    assert run.code == 3 and run.finding_ids[0] == "probe-timeout"
    assert machine.run("test", "--via", "driver", "--timeout", "1").code == 1


@pytest.mark.parametrize(
    ("drivers", "probe", "symbol"),
    [
        (("nvml", "cuda_incomplete"), "cuda-driver", "cuDeviceGetAttribute"),
        (("nvml_incomplete", "cuda"), "nvml", "nvmlDeviceGetCount_v2"),
    ],
)
def test_a_missing_symbol_is_named(machine, drivers, probe, symbol):
    machine.drivers(*drivers)
    document = machine.report()
    assert probe_named(document, probe)["status"] == "failed"
    assert f"lacks the symbol {symbol}" in probe_named(document, probe)["detail"]
    assert document["devices"][0]["target"] == "sm_90"


def test_a_driver_that_prints_cannot_spoil_the_output(machine):
    run = machine.run("report", FAKE_FAULT="cuInit=print nvmlInit_v2=print")
    assert run.json["devices"][0]["state"] == "ok" and "chatter" not in run.out + run.err


def hang_in_driver(machine):
    machine.env["FAKE_FAULT"] = "cuInit=hang"
    return ["report"], lambda: machine.calls("cuInit")


def hang_in_compiler(machine):
    machine.toolkit(compile='echo > "$TMPDIR/tmpxft"; echo "stuck $$" >> "$FAKE_LOG"; sleep 300')
    return ["test"], lambda: len(machine.calls("stuck")) == 5


@pytest.mark.linux
@pytest.mark.parametrize("hang", [hang_in_driver, hang_in_compiler])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_workers_and_their_files_die_with_the_parent(machine, hang, how):
    arguments, hanging = hang(machine)
    env = {key: str(value) for key, value in machine.env.items() if value is not None}
    parent = subprocess.Popen(
        [PROGRAM, *arguments],
        env=env,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    machine.wait_until(hanging)
    assert len(machine.living()) > 1
    os.kill(parent.pid, how)
    assert parent.communicate(timeout=30)[0] == b""  # no worker holds the pipe
    machine.wait_until(lambda: not machine.living())


@pytest.mark.linux
def test_a_worker_answers_nonsense_with_its_version_and_a_failure():
    worker = subprocess.run(
        [PROGRAM, "--gpuready-worker"], input=b'{"job": "x"}\n', capture_output=True
    )
    assert worker.returncode == 1 and worker.stdout.split()[:2] == [b"gpuready", b"worker"]
