"""What ci/release wrote, installed outside the checkout, and the examples built with it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from released import DIST, one, unpack
from support import HOPPER_TESTS, ROOT, report


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def passed(program, **options):
    tests = json.loads(succeed(program, "test", "--json", cwd="/", **options))["tests"]
    return [test["via"] for test in tests if test["status"] == "passed"]


def targets(path):
    return json.loads(succeed(DIST / "gpuready", "inspect", "--json", path))["files"][0]["targets"]


@pytest.fixture
def prefix(tmp_path):
    return unpack("*x86_64.tar.gz", tmp_path)


@pytest.fixture
def site(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-index"]
    succeed(*pip, "--target", tmp_path / "site", one("*manylinux*x86_64.whl"))
    return tmp_path / "site"


def test_it_passes_with_nothing_but_the_drivers_path(tmp_path):
    program = shutil.copy(DIST / "gpuready", tmp_path)
    env = {"LD_LIBRARY_PATH": os.path.dirname(report()["drivers"][0]["library"])}
    assert passed(program, env=env) == ["driver"] * len(HOPPER_TESTS)


@pytest.mark.parametrize("installed", ["prefix", "site"])
def test_the_archive_and_the_wheel_pass_through_the_toolchain(installed, request):
    program = request.getfixturevalue(installed) / "bin/gpuready"
    assert passed(program) == ["toolchain"] * (len(HOPPER_TESTS) + 1)


def test_the_installer_picks_the_download_for_this_driver(prefix, tmp_path):
    installer = tmp_path / "installer"
    sources = [ROOT / "examples/installer.c", prefix / "lib/libgpuready.a"]
    succeed("cc", f"-I{prefix}/include", *sources, "-lm", "-ldl", "-pthread", "-o", installer)
    shutil.rmtree(prefix)
    major = min(int(report()["drivers"][0]["api"].split(".")[0]), 13)
    assert succeed(installer) == f"Download app-cuda{major}.tar.gz\n"


def test_the_cmake_example_runs(prefix, tmp_path):
    build = tmp_path / "build"
    succeed("cmake", "-S", ROOT / "examples/cmake", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", build)
    assert succeed(build / "scale") == "42: no error\n"
    assert targets(build / "scale") == ["sm_90a"]


def test_the_torch_extension_runs(site, tmp_path):
    source = shutil.copytree(ROOT / "examples/torch_extension", tmp_path / "source")
    # Left as it is, this list would build nothing that Hopper runs.
    env = {**os.environ, "PYTHONPATH": site, "TORCH_CUDA_ARCH_LIST": "8.0"}
    succeed(sys.executable, "setup.py", "build_ext", "--inplace", cwd=source, env=env)
    use = (
        "import torch, twice; x = torch.arange(3.0, device='cuda'); "
        "torch.ops.twice.twice_(x); print(x.tolist())"
    )
    assert succeed(sys.executable, "-c", use, cwd=source) == "[0.0, 2.0, 4.0]\n"
    assert targets(*source.glob("twice*.so")) == ["sm_90a"]
