"""Builds ext/*.pyx as lingstruct._ext.*, the vectorized modules once per instruction set.

LINGSTRUCT_CHECKED=1 turns on Cython's bounds checks. LINGSTRUCT_SIMD=baseline|avx2|avx512 builds only that
instruction set, which is quicker while working on a kernel.
"""

import copy
import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "lingstruct._ext"
# Cython's memoryview support, compiled once instead of into every module.
SHARED = f"{PACKAGE}._cyutility"
HEADERS = [path.as_posix() for path in sorted(Path("ext").glob("*.h"))]
CHECKED = os.environ.get("LINGSTRUCT_CHECKED") == "1"
PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")

# Multiply-adds are fused only where simd.h says so, which keeps sums the same on every instruction set.
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
if CHECKED:
    FLAGS[0] = "-O1"  # unrolled loops full of checks take minutes to compile
if not MSVC:
    # GCC cannot tell that a loop over the lanes fills an array, nor that wide vectors never leave their module.
    FLAGS += ["-Wno-uninitialized", "-Wno-psabi"]
INSTRUCTION_SETS = {"baseline": []}
if PLATFORM.endswith(("x86_64", "amd64")):
    INSTRUCTION_SETS["avx2"] = ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"]
    INSTRUCTION_SETS["avx512"] = (
        ["/arch:AVX512"] if MSVC else ["-mfma", "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]
    )
if only := os.environ.get("LINGSTRUCT_SIMD"):
    INSTRUCTION_SETS = {only: INSTRUCTION_SETS[only]}


def is_vectorized(extension):
    """A module asks for one build per instruction set with the line `# lingstruct: vectorized`."""
    source = Path("ext", extension.name.rpartition(".")[2] + ".pyx")
    return source.exists() and "# lingstruct: vectorized\n" in source.read_text(encoding="utf-8")


def builds(extension):
    if not is_vectorized(extension):
        yield extension
        return
    for name, flags in INSTRUCTION_SETS.items():
        variant = copy.deepcopy(extension)
        variant.name = extension.name.replace(PACKAGE, f"{PACKAGE}.{name}")
        variant.extra_compile_args = FLAGS + flags
        yield variant


class BuildExtensions(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension):
        # Variants share one C file, so each needs a folder of its own for the object file.
        command = copy.copy(self)
        command.build_temp = str(Path(self.build_temp, extension.name))
        build_ext.build_extension(command, extension)

    def copy_extensions_to_source(self):
        for name in INSTRUCTION_SETS:
            Path(*PACKAGE.split("."), name).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


def extension(name, sources):
    return Extension(name, sources, include_dirs=["ext"], depends=HEADERS, extra_compile_args=FLAGS)


translated = cythonize(
    [
        *(extension(f"{PACKAGE}.{path.stem}", [path.as_posix()]) for path in sorted(Path("ext").glob("*.pyx"))),
        extension(SHARED, ["_cyutility.c"]),
    ],
    build_dir="build/checked" if CHECKED else "build/cython",
    include_path=["ext"],
    shared_utility_qualified_name=SHARED,
    compiler_directives={
        "language_level": 3,
        "boundscheck": CHECKED,
        "initializedcheck": CHECKED,
        "wraparound": False,
        "cdivision": True,
        "show_performance_hints": not CHECKED,
    },
)
setup(
    ext_modules=[variant for module in translated for variant in builds(module)],
    cmdclass={"build_ext": BuildExtensions},
)
