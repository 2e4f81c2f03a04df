"""`doctor`, on machines made up of the test double and a folder for /dev, /proc and /sys."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cuda_repros.model.versions import parse_version
from cuda_repros.toolchain.find import resolve_toolkit
from support import as_user, call, cli, run_pack

RELEASE = "580.65.06"
COMPUTE_MODE, WATCHDOG, MPS = (f"FAKE_CUDA_ATTRIBUTE_{number}" for number in (20, 17, 133))


class Machine:
    """Starts out healthy, with one GPU."""

    def __init__(self, root, double):
        self.root, self.double = root, double
        self.env = {"CUDA_REPROS_SYSROOT": root}
        self.library("usr/lib", RELEASE)
        self.module(RELEASE)
        self.gpu("0000:17:00.0")
        for name in ("nvidiactl", "nvidia-uvm", "nvidia0"):
            self.write(f"dev/{name}", "")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode("latin-1"))
        return path

    def remove(self, *names):
        for name in names:
            (self.root / name).unlink()

    def library(self, folder, release):
        path = Path(shutil.copy(self.double, self.write(f"{folder}/libcuda.so.{release}", "")))
        path.with_name("libcuda.so.1").symlink_to(path)
        self.env["LD_LIBRARY_PATH"] = path.parent

    def module(self, release):
        banner = f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {release}  Release\n"
        self.write("proc/driver/nvidia/version", banner + "GCC version:  gcc version 12.2.0\n")

    def gpu(self, address, config="\xde\x10" + "\0" * 62):
        for name, text in {"vendor": "0x10de\n", "class": "0x030200\n", "config": config}.items():
            folder = self.write(f"sys/bus/pci/devices/{address}/{name}", text).parent
        return folder


@pytest.fixture
def machine(fake_gpu, tmp_path):
    return Machine(tmp_path / "root", Path(fake_gpu["LD_LIBRARY_PATH"], "libcuda.so.1"))


@pytest.fixture
def doctor(fixture_pack, machine):
    def run(*options, **env):
        return call(fixture_pack / "cuda-repros", "doctor", *options, env=machine.env | env)

    return run


def findings(done, *, problems=True):
    report = json.loads(done.stdout)
    assert report["status"] == done.returncode
    return [each["id"] for each in report["findings"] if each["is_problem"] == problems]


def test_a_healthy_machine_is_described(doctor, machine):
    machine.gpu("0000:18:00.0")
    done = doctor("--toolkit=12.2", FAKE_CUDA_GPUS="90,80", **{WATCHDOG: 1, COMPUTE_MODE: 3})
    assert done.returncode == 0, done.stdout
    for fact in (
        f"Kernel module: {RELEASE}, open",
        f"libcuda:       {RELEASE}, for CUDA 13.0",
        f"usr/lib/libcuda.so.{RELEASE}, through LD_LIBRARY_PATH",
        "/dev/nvidia-uvm, /dev/nvidia0, /dev/nvidiactl\n",
        "GPU 1:         Test double, sm_80, GPU-02020202-",
        "exclusive compute mode, a watchdog, no MPS, no MIG, lazy loading; runs a kernel",
        "SASS from toolkits up to 13.x, PTX from toolkits up to 13.0",
        "12.2: SASS and PTX",
    ):
        assert fact in done.stdout


def compat_library(machine):
    machine.library("usr/local/cuda/compat", "560.35.05")


def old_module(machine):
    machine.module("570.86.15")


def no_uvm(machine):
    machine.remove("dev/nvidia-uvm")


def hmm(machine):
    machine.write("sys/module/nvidia_uvm/parameters/uvm_disable_hmm", "N\n")


def off_bus(machine):
    machine.gpu("0000:b3:00.0", config="\xff" * 64)


def no_module(machine):
    machine.remove("proc/driver/nvidia/version", "dev/nvidiactl", "dev/nvidia-uvm")


def nouveau(machine):
    no_module(machine)
    (machine.gpu("0000:17:00.0") / "driver").symlink_to("../../drivers/nouveau")


def damaged_library(machine):
    machine.write(f"usr/lib/libcuda.so.{RELEASE}", "cut short")


def no_hardware(machine):
    machine.env["CUDA_REPROS_SYSROOT"] = machine.root / "usr"


def wsl(machine):
    no_hardware(machine)
    machine.write("usr/dev/dxg", "")


def stub_library(machine):
    home = resolve_toolkit("default").nvcc.resolve().parents[1]
    stubs = [*home.glob("*/stubs/libcuda.so"), *home.glob("targets/*/lib/stubs/libcuda.so")]
    if not stubs:
        pytest.skip("the default toolkit has no stub library")
    machine.double = stubs[0]
    machine.library("stubs", "0")


def init(how, **more):
    return {"FAKE_CUDA_INIT": how, **more}


IMPATIENT = {"CUDA_REPROS_DRIVER_DEADLINE": 2}
FAILURES = [
    ("stub-library", stub_library, {}, "stubs out of LD_LIBRARY_PATH"),
    ("fabric-manager", None, init(802), f"exactly the driver's release, {RELEASE}"),
    ("fabric-manager", None, init(919), "the NVSwitch fabric is not up"),
    ("compat-shadows-driver", compat_library, init(803), "compat out of LD_LIBRARY_PATH"),
    ("module-library-mismatch", old_module, init(803), f"570.86.15 and libcuda is {RELEASE}"),
    ("module-library-mismatch", old_module, init(804), "reboot"),
    ("compat-unsupported", compat_library, init(804), "does not support forward compatibility"),
    ("device-node-missing", no_uvm, init(999), "/dev/nvidia-uvm is missing"),
    ("uvm-broken", None, init(999), "reload nvidia_uvm"),
    ("hmm", hmm, init(3), "uvm_disable_hmm=1"),
    ("unexplained", None, init(3), "nvidia-bug-report.sh"),
    ("unexplained", None, init("crash"), "crashed with SIGSEGV"),
    ("gpus-hidden", no_uvm, init(100, CUDA_VISIBLE_DEVICES=""), "CUDA_VISIBLE_DEVICES is ''"),
    ("gpus-missing", None, init(100), "the PCI bus has 1 and CUDA has 0"),
    ("gpu-off-bus", off_bus, init(999), "0000:b3:00.0"),
    ("module-not-loaded", no_module, init(100), "modprobe nvidia"),
    ("other-kernel-driver", nouveau, init(100), "blacklist nouveau"),
    ("library-missing", damaged_library, {}, "ldconfig"),
    ("no-hardware", no_hardware, init(100), "GPU node"),
    ("wsl-driver", wsl, init(100), "driver in Windows"),
    ("gpu-off-bus", off_bus, {}, "0000:b3:00.0"),
    ("unexplained", None, {"FAKE_CUDA_LOAD": 999}, "nvidia-bug-report.sh"),
    ("mps-unreachable", None, init(805), "nvidia-cuda-mps-control"),
    ("driver-hangs", None, init("hang", **IMPATIENT), "did not answer in time while starting"),
    ("driver-hangs", None, {"FAKE_CUDA_CONTEXT": "hang", **IMPATIENT}, "while making a context"),
    ("gpu-busy", None, {"FAKE_CUDA_CONTEXT": 46, COMPUTE_MODE: 3}, "another process"),
    ("compute-prohibited", None, {"FAKE_CUDA_CONTEXT": 46, COMPUTE_MODE: 2}, "=DEFAULT"),
    ("out-of-memory", None, {"FAKE_CUDA_CONTEXT": 2}, "hold the GPU's memory"),
    ("ecc-error", None, {"FAKE_CUDA_CONTEXT": 214}, "uncorrectable"),
    ("jit-missing", None, {"FAKE_CUDA_LOAD": 221}, "libnvidia-ptxjitcompiler"),
    ("jit-too-old", None, {"FAKE_CUDA_LOAD": 222}, "upgrade the driver"),
]


@pytest.mark.parametrize(("name", "damage", "env", "words"), FAILURES, ids=[f[0] for f in FAILURES])
def test_a_failure_gets_the_same_diagnosis_from_doctor_and_run(
    name, damage, env, words, doctor, machine, fixture_pack, tmp_path
):
    if damage:
        damage(machine)
    done = doctor("--json", **env)
    assert (done.returncode, findings(done)) == (2, [name])
    finding = json.loads(done.stdout)["findings"][0]
    ran = run_pack(fixture_pack, tmp_path / "results", "--require-gpu", env=machine.env | env)
    assert ran.status == 2
    for text in (ran.output, ran.results.end.problem):
        assert words in text
        assert all(finding[part] in text for part in ("symptom", "cause", "remedy"))


@pytest.mark.parametrize(("damage", "env"), [(off_bus, {}), (wsl, init(100))])
def test_a_dead_gpu_is_red_with_no_option(damage, env, machine, fixture_pack, tmp_path):
    damage(machine)
    pack, env = shutil.copytree(fixture_pack, tmp_path / "pack"), machine.env | env
    for arguments in (["run"], ["run", "--only=builds"], ["health"]):
        assert call(pack / "cuda-repros", *arguments, env=env).returncode == 2
    assert call("ctest", cwd=pack, env=env).returncode != 0


@pytest.mark.parametrize(("drivers", "status"), [("  1 mem\n", 0), ("195 nvidiactl\n", 2)])
def test_a_device_node_that_no_driver_serves_is_no_hardware(drivers, status, machine, fixture_pack):
    no_hardware(machine)
    devices = machine.write("usr/proc/devices", f"Character devices:\n{drivers}")
    (devices.parents[1] / "dev").mkdir()
    (devices.parents[1] / "dev/nvidiactl").symlink_to("/dev/null")
    done = call(fixture_pack / "cuda-repros", "run", "--only=builds", env=machine.env | init(100))
    assert done.returncode == status


def test_ctest_prints_the_diagnosis(machine, fixture_pack, tmp_path):
    pack = shutil.copytree(fixture_pack, tmp_path / "pack")
    done = call("ctest", cwd=pack, env=machine.env | init(802))
    assert done.returncode != 0
    assert "install the fabric manager" in done.stdout + done.stderr


def test_a_hang_in_lazy_loading_suggests_eager_loading(doctor):
    hang = {"FAKE_CUDA_LOAD": "hang", **IMPATIENT}
    done = doctor(**hang)
    assert "PROBLEM: GPU 0: the driver did not answer in time while loading a module" in done.stdout
    assert "Remedy: set CUDA_MODULE_LOADING=EAGER" in done.stdout
    assert findings(doctor("--json", CUDA_MODULE_LOADING="EAGER", **hang)) == ["driver-hangs"]


def test_a_file_of_the_drivers_that_never_answers_is_no_hang(doctor, machine):
    machine.remove("proc/driver/nvidia/version")
    os.mkfifo(machine.root / "proc/driver/nvidia/version")
    assert findings(doctor("--json", **IMPATIENT)) == ["driver-hangs"]


def test_a_wrong_answer_names_its_gpu(doctor):
    done = doctor(FAKE_CUDA_GPUS="90,90", FAKE_CUDA_AS_canary="wrong-on-gpu-1")
    assert (done.returncode, done.stdout.count("PROBLEM")) == (2, 1)
    assert "PROBLEM: GPU 1: a kernel that stores 42 gave 7" in done.stdout


def test_a_missing_gpu_is_a_note_until_it_is_expected_or_off_the_bus(doctor, machine):
    machine.gpu("0000:b3:00.0")
    done = doctor("--json")
    assert (done.returncode, "gpus-unseen" in findings(done, problems=False)) == (0, True)
    assert findings(doctor("--json", "--expect-gpus=2")) == ["gpus-missing"]
    for visible, name in (("0", "gpus-hidden"), ("0,1", "gpus-missing")):
        assert findings(doctor("--json", "--expect-gpus=2", CUDA_VISIBLE_DEVICES=visible)) == [name]
    off_bus(machine)
    assert findings(doctor("--json")) == ["gpu-off-bus"]


def test_a_device_node_that_the_user_may_not_open(machine, fixture_pack):
    (machine.root / "dev/nvidiactl").chmod(0)
    command = as_user(fixture_pack / "cuda-repros", "doctor", "--json")
    done = call(*command, env=machine.env | init(100))
    assert findings(done) == ["device-node-denied"]


def test_what_works_with_a_limit_is_a_note(doctor, machine):
    machine.library("usr/local/cuda/compat", "590.44.01")
    env = {MPS: 1, "FAKE_CUDA_NAME": "NVIDIA H100 MIG 1g.10gb"}
    done = doctor("--json", "--toolkit=13.10", "--toolkit=14.0", **env)
    notes = {
        "forward-compatibility",
        "mps",
        "mig",
        "lazy-loading",
        "ptx-too-new",
        "toolkit-too-new",
    }
    assert (done.returncode, set(findings(done, problems=False))) == (0, notes)
    assert json.loads(done.stdout)["toolkits"][-2:] == [
        {"version": "13.10", "sass": True, "ptx": False},
        {"version": "14.0", "sass": False, "ptx": False},
    ]


def test_a_damaged_pack_is_one_more_problem(machine, fixture_pack, tmp_path):
    pack = shutil.copytree(fixture_pack, tmp_path / "pack")
    (pack / "manifest.json").write_text("{")
    done = cli("doctor", "--pack", pack, "--json", env=machine.env | init(802))
    assert findings(done) == ["pack-damaged", "fabric-manager"]


def test_the_runners_doctor_judges_this_machines_toolkits(machine):
    done = cli("doctor", env=machine.env | {"FAKE_CUDA_VERSION": 11080})
    assert done.returncode == 0
    assert f"{resolve_toolkit('default').version}: neither" in done.stdout
    assert cli("doctor", "--toolkit=twelve").returncode == 2


@pytest.mark.gpu
def test_a_real_gpu_is_healthy_until_it_is_hidden(fixture_pack):
    program = fixture_pack / "cuda-repros"
    assert findings(call(program, "doctor", "--json")) == []
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert findings(call(program, "doctor", "--json", env=hidden)) == ["gpus-hidden"]
    done = call(program, "run", env=hidden)
    assert (done.returncode, "CUDA_VISIBLE_DEVICES is ''" in done.stdout) == (2, True)


@pytest.mark.gpu
def test_a_real_compat_library_that_is_older_than_the_driver(fixture_pack):
    compat = Path("/usr/local/cuda/compat")
    done = call(fixture_pack / "cuda-repros", "doctor", "--json", env={"LD_LIBRARY_PATH": compat})
    report = json.loads(done.stdout)
    library, module = report["driver"]["release"], report["host"]["module_release"]
    if not (compat / "libcuda.so.1").exists() or parse_version(library) >= parse_version(module):
        pytest.skip("needs a cuda-compat package that is older than the driver")
    assert findings(done) == ["compat-shadows-driver"]
