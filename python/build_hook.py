"""Adds to the wheel what autotools builds, and cffi's declarations of the public headers.

CLUTIL_BUILD_DIR names a build folder to use, and to configure if it is not yet.
"""

import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from cffi import FFI
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]
HEADERS = "#include <clutil-ext.h>\n#include <clutil-lapack.h>\n"

# cffi knows the standard types, and cannot read the system's headers.
SYSTEM_HEADERS = {
    "stdbool.h": "",
    "stddef.h": "",
    "stdint.h": "",
    "CL/cl.h": "typedef int32_t cl_int;"
    "typedef void *cl_command_queue, *cl_context, *cl_device_id, *cl_event, *cl_kernel, *cl_mem;",
}


def install(build: Path, stage: Path) -> None:
    """Builds the libraries and the command, and installs them all in one folder."""
    if not (ROOT / "configure").exists():
        subprocess.run(["autoreconf", "--install"], cwd=ROOT, check=True)
    if not (build / "Makefile").exists():
        build.mkdir(parents=True, exist_ok=True)
        subprocess.run([ROOT / "configure", "--disable-static"], cwd=build, check=True)
    make = ["make", f"--jobs={len(os.sched_getaffinity(0))}", f"--directory={build}"]
    # First, as it cannot link while libtool relinks a library to install it.
    subprocess.run([*make, "tools/clutil"], check=True)
    subprocess.run([*make, "install-exec", f"DESTDIR={stage}", "INSTALL_STRIP_FLAG=-s"], check=True)


def relocate(stage: Path) -> dict[str, Path]:
    """Makes the files find each other in any folder. A wheel has no links, so sonames name them."""
    files = {"clutil": next(path for path in stage.rglob("clutil") if path.is_file())}
    for path in stage.rglob("libclutil*.so"):
        soname = subprocess.check_output(["patchelf", "--print-soname", path], text=True)
        files[soname.strip()] = path.resolve()
    subprocess.run(["patchelf", "--set-rpath", "$ORIGIN", *files.values()], check=True)
    return files


def declare(scratch: Path) -> Path:
    """Writes a module for cffi's ABI mode, which suits every version of Python."""
    for name, text in SYSTEM_HEADERS.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text)
    folders = [scratch, ROOT / "libclutil/include", ROOT / "blas/include"]
    preprocess = ["cpp", "-P", "-undef", "-nostdinc", *(f"-I{folder}" for folder in folders)]
    source = subprocess.check_output(preprocess, input=HEADERS, text=True)

    ffi = FFI()
    ffi.cdef(re.sub(r"(?ms)^static inline .*?^}", "", source))
    ffi.set_source("_declarations", None)
    return Path(ffi.compile(str(scratch)))


class Hook(BuildHookInterface):  # type: ignore[type-arg]  # their number varies with the release
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("clutil has no editable install: use CLUTIL_BUILD_DIR to build fast")
        self.scratch = tempfile.TemporaryDirectory()
        scratch = Path(self.scratch.name)
        install(Path(os.environ.get("CLUTIL_BUILD_DIR", scratch / "build")), scratch / "stage")

        included = build_data["force_include"]
        included[str(declare(scratch))] = "clutil/_declarations.py"
        for name, path in relocate(scratch / "stage").items():
            included[str(path)] = f"clutil/native/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
