"""The self-tests and the flags, through real compilers and build systems."""

import re

import pytest

from support import HOPPER_TESTS, gpuready, report, script, statuses, write
from toolchains import conda, cuda, disassemble, run, using, venv

EMPTY_KERNEL = "__global__ void k() {}\n"


def compile_only(env, targets, *more):
    return gpuready("test", "--compile-only", "--json", "--target", targets, *more, env=env)


TARGETS = {
    "12.0": "sm_50 sm_70 sm_75 sm_89 sm_90",
    "12.8": "sm_61 sm_86 sm_100 sm_101 sm_120",
    "12.9": "sm_100f sm_103 sm_120f",
    "13.5": "sm_75 sm_90 sm_103f sm_107 sm_110 sm_121",
}
IN_CI = [("12.0", "toolchain"), ("12.8", "rtc"), ("12.9", "rtc"), ("13.5", "toolchain")]


@pytest.mark.parametrize(
    ("version", "via"),
    [
        pytest.param(version, via, marks=[] if (version, via) in IN_CI else pytest.mark.long)
        for version in TARGETS
        for via in ("toolchain", "rtc")
    ],
)
def test_the_kernels_compile_with_no_gpu(version, via):
    targets = TARGETS[version]
    result = compile_only(using(cuda(version)), targets, "--via", via)
    assert (result.code, result.json["verdict"]) == (0, "compiled"), result
    assert str(cuda(version).resolve()) in result.json["compiler"]
    tests = result.json["tests"]
    assert len({test["target"] for test in tests}) == len(targets.split())
    skipped = {f"{t['name']} {t['instructions']}" for t in tests if t["status"] == "skipped"}
    assert skipped == ({"gemm-fp8 mma"} if version == "12.0" else set())
    plain = [t for t in tests if t["status"] == "compiled" and " -D" not in t["detail"]]
    assert via == "rtc" or plain == []  # none needed its second try


def test_a_header_that_the_user_puts_before_every_file_fails_nothing():
    env = using(cuda("13.2"), NVCC_APPEND_FLAGS="-include cuda_fp16.h")
    assert compile_only(env, "sm_75").code == 0


def matrix_instructions(image, *options):
    return set(re.findall(r"\b[A-Z]+MMA\b", disassemble(image, "-sass", *options)))


def test_the_machine_code_holds_each_familys_instructions(tmp_path):
    assert compile_only(using(cuda("13.2")), "75,90,100,120", "--keep", tmp_path).code == 0
    assert matrix_instructions(tmp_path / "scalar.fatbin") == set()
    assert matrix_instructions(tmp_path / "mma.fatbin", "-arch", "sm_75") == {"HMMA", "IMMA"}
    assert matrix_instructions(tmp_path / "wgmma.fatbin") == {"HGMMA", "IGMMA", "QGMMA"}
    assert matrix_instructions(tmp_path / "tcgen05.fatbin") == {"UTCHMMA", "UTCOMMA"}
    assert {"QMMA", "OMMA"} <= matrix_instructions(tmp_path / "mma.fatbin", "-arch", "sm_120a")


def test_plain_and_specific_code_of_one_number_each_get_their_own_kernels(tmp_path):
    result = compile_only(using(cuda("12.6")), "sm_90,sm_120", "--keep", tmp_path)
    assert {test["target"] for test in result.json["tests"]} == {"sm_90a", "compute_90"}, result
    assert "HGMMA" in matrix_instructions(tmp_path / "wgmma.fatbin")
    assert "gemm_bf16_mma" in disassemble(tmp_path / "mma.fatbin", "-ptx")


def test_a_pip_toolkit_newer_than_the_tables_is_found_and_links():
    python = venv("pip-cuda-13.4", "cuda-toolkit[nvcc,cudart,cccl,nvrtc]==13.4.*") / "bin/python"
    document = report("--python", python, env=using())
    [toolkit] = [t for t in document["toolkits"] if t["origin"] == "pip"]
    inside = {
        r["kind"]: r["version"]
        for r in document["runtimes"]
        if r["path"].startswith(toolkit["root"])
    }
    assert set(inside) == {"cudart", "nvrtc"} and all(
        re.fullmatch(r"13\.4\.\d+", v) for v in inside.values()
    )
    result = compile_only(using(toolkit["root"]), "sm_90,sm_107")
    assert result.code == 0 and "sm_107" in result.json["flags"], result
    blackwell = {"compile-fp4 tcgen05", "compile-fp16 tcgen05"}
    assert set(statuses(result)) == HOPPER_TESTS | blackwell | {"program scalar"}


def test_a_compiler_past_the_bound_is_predicted_and_really_fails():
    env = using(conda("gxx-14", "gxx=14"), cuda("12.0"))
    active = report(env=env)["compilers"][0]
    assert active["active"] and active["version"].startswith("14.") and "glibc" in active
    assert "error[gcc-too-new-for-nvcc]" in gpuready(env=env).out
    result = compile_only(env, "sm_50")
    assert result.code == 1 and "unsupported GNU version" in result.json["tests"][0]["detail"]


@pytest.mark.parametrize(("version", "kind"), [("12.0", "gcc"), ("12.8", "clang")])
def test_the_active_compiler_is_the_one_that_nvcc_would_start(version, kind):
    """nvcc 12.0 ignores NVCC_CCBIN."""
    clang = next(c["path"] for c in report()["compilers"] if c["kind"] == "clang")
    compilers = report(env=using(cuda(version), NVCC_CCBIN=clang))["compilers"]
    assert [c["kind"] for c in compilers if c["active"]] == [kind]


def test_a_linked_nvcc_is_predicted_and_really_fails(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvcc").symlink_to(cuda("13.2") / "bin/nvcc")
    result = compile_only(using(tmp_path), "sm_75")
    assert (result.code, result.finding_ids) == (1, ["nvcc-is-a-symlink"])


def test_a_wrapped_nvcc_is_seen_through(tmp_path):
    script(tmp_path / "bin/nvcc", f'exec {cuda("13.2")}/bin/nvcc "$@"')
    assert report(env=using(tmp_path))["toolkits"][0]["root"] == str(cuda("13.2").resolve())


@pytest.mark.parametrize(
    ("options", "machine_code", "ptx"),
    [([], ["sm_86", "sm_90a"], []), (["--portable"], ["sm_86", "sm_90"], ["sm_90"])],
)
def test_cmake_builds_what_was_planned(options, machine_code, ptx, tmp_path):
    env = using(cuda("12.8"))
    value = gpuready("flags", "cmake", "--target", "86,90", *options, env=env).out.strip()
    write(tmp_path / "k.cu", EMPTY_KERNEL)
    write(
        tmp_path / "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(k CUDA)\nadd_library(k k.cu)\n",
    )
    for command in (
        ["cmake", f"-DCMAKE_CUDA_ARCHITECTURES={value}", "."],
        ["cmake", "--build", "."],
    ):
        done = run(command, env, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
    for option, expected in (("-lelf", machine_code), ("-lptx", ptx)):
        assert re.findall(r"\.(sm_\w+)\.", disassemble(tmp_path / "libk.a", option)) == expected


def test_clang_takes_the_flags_that_were_narrowed_for_it():
    env = using(cuda("12.8"))
    clang = next(c["path"] for c in report(env=env)["compilers"] if c["kind"] == "clang")
    flags = gpuready("flags", "clang", "--target", "80,90,120", env=env).out.split()
    assert flags[0] == "--offload-arch=sm_80" and len(flags) > 1
    command = [
        clang,
        "-x",
        "cuda",
        "-nocudainc",
        "-nocudalib",
        "-fsyntax-only",
        *flags,
        "/dev/null",
    ]
    assert run(command, env).returncode == 0
