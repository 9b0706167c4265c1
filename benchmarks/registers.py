"""Compiles equirun's programs for AMD's and Intel's GPUs, and tabulates the registers that each hot kernel takes.

It needs no GPU. `tools/test --all` installs the compilers. $CLANG names another version of AMD's.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

COMPILERS = Path(__file__).resolve().parents[1] / "build" / "vendors"
AMD_TARGETS = ("gfx90a", "gfx942", "gfx1030", "gfx1100")
INTEL_TARGETS = ("tgllp", "dg2", "pvc")

# The programs in which a GPU spends its time under the default settings, and those of their kernels.
HOT_PROGRAMS = (
    r"topics\.(sparse|collapsed)\.(lda|short-lda|plsa|cvb|cvb0)-(64|100|300)$|topics\.active\.active-lda|artmap\.artmap$"
    r"|primitives\.(sort|scan|product\.(plain|transposed|general))"
)
HOT_KERNELS = r"topic_update|active_update|collapsed_|radix_|scan_|matrix_product|artmap_score_|artmap_learn"

Resources = dict[str, dict[str, int]]  # By kernel, and then by the column's title.


class CompileError(Exception):
    pass


def run_compiler(command: list[str | Path], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise CompileError(f"{' '.join(map(str, command))}\n{done.stderr or done.stdout}")
    return done.stdout


def options_of(program: Path, compiler: str = "OpenCL") -> list[str]:
    return program.read_text().partition(f"// {compiler} options:")[2].partition("\n")[0].split()


def field(text: str, name: str, default: int | None = None) -> int:
    """A number in the YAML that both compilers describe their kernels with."""
    found = re.search(rf"\b{name}: +(\d+)", text)
    if found:
        return int(found[1])
    if default is None:
        raise CompileError(f"the compiler reported no {name}")
    return default


@dataclass
class AmdCompiler:
    clang: str
    libraries: Path

    @staticmethod
    def find(folder: Path = COMPILERS) -> "AmdCompiler | None":
        clang = os.environ.get("CLANG") or shutil.which("clang-22") or shutil.which("clang-19")
        libraries = folder / "rocm/lib/amdgcn/bitcode"
        return AmdCompiler(clang, libraries) if clang and libraries.is_dir() else None

    def compile(self, program: Path, target: str) -> Resources:
        command = [self.clang, "-x", "cl", *options_of(program), "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}"]
        assembly = run_compiler([*command, f"--rocm-device-lib-path={self.libraries}", "-O3", "-S", "-o", "-", program])
        code, _, metadata = assembly.partition("amdhsa.kernels:")
        return {
            name: {
                "Vector registers": field(kernel, "vgpr_count"),
                "Spilled": field(kernel, "vgpr_spill_count"),
                "Scalars spilled": field(kernel, "sgpr_spill_count"),
                "Scratch bytes": field(kernel, "private_segment_fixed_size"),
                "Local bytes": field(kernel, "group_segment_fixed_size"),
                "Waves": field(code.partition(f".amdhsa_kernel {name}\n")[2], "Occupancy"),
            }
            for kernel in metadata.split("\n  - ")
            for name in re.findall(r"\.symbol: +(\w+)\.kd", kernel)
        }


@dataclass
class IntelCompiler:
    prefix: Path

    @staticmethod
    def find(folder: Path = COMPILERS) -> "IntelCompiler | None":
        return IntelCompiler(folder / "ocloc/usr") if (folder / "ocloc/usr/bin/ocloc").exists() else None

    def compile(self, program: Path, target: str) -> Resources:
        libraries = ":".join(str(path.parent) for path in self.prefix.rglob("libocloc.so"))
        with tempfile.TemporaryDirectory() as folder:
            command: list[str | Path] = [self.prefix / "bin/ocloc", "compile", "-file", program, "--format", "zebin"]
            command += ["-device", "dg2-g10" if target == "dg2" else target, "-options", " ".join(options_of(program))]
            command += ["-out_dir", folder, "-output", "program", "-output_no_suffix"]
            log = run_compiler(command, os.environ | {"LD_LIBRARY_PATH": libraries})
            binary = next(path for path in Path(folder).iterdir() if path.suffix != ".spv").read_bytes()
        metadata = binary.decode("latin-1").partition("\nkernels:")[2].partition("\nkernels_misc_info:")[0]
        spilled = dict(re.findall(r"kernel (\w+) .* spilled around (\d+)", log))
        return {
            name: {
                "SIMD width": field(kernel, "simd_size"),
                "Spilled": int(spilled.get(name, 0)),
                "Scratch bytes": sum(map(int, re.findall(r"usage: +\w+_space\s+size: +(\d+)", kernel))),
                "Local bytes": field(kernel, "slm_size", 0),
            }
            for name, kernel in re.findall(r"\n  - name: +(\w+)((?:\n    .*)+)", metadata)
        }


Compiler = AmdCompiler | IntelCompiler


def compile_all(compiler: Compiler, programs: Iterable[Path], target: str) -> dict[str, Resources]:
    """By the program's name."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(pool.map(lambda program: (program.stem, compiler.compile(program, target)), programs))


def rows_of(reports: dict[str, Resources], programs: str = "", kernels: str = "") -> list[dict[str, object]]:
    """A row for each kernel that both regular expressions match."""
    return [
        {"Program": program, "Kernel": kernel, **resources}
        for program, found in reports.items()
        for kernel, resources in found.items()
        if re.search(programs, program) and re.search(kernels, kernel)
    ]


def print_table(target: str, rows: list[dict[str, object]]) -> None:
    if not rows:
        sys.exit("No kernel matches.")
    print(f"\n## {target}\n")
    lines: list[Iterable[object]] = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    for cells in lines:
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the command equirun, or a folder that `equirun programs` wrote")
    parser.add_argument("--for", dest="targets", nargs="+", default=AMD_TARGETS + INTEL_TARGETS, metavar="TARGET")
    parser.add_argument("--programs", default=HOT_PROGRAMS, metavar="REGEX", help="of names without .cl")
    parser.add_argument("--kernels", default=HOT_KERNELS, metavar="REGEX")
    parser.add_argument("-D", dest="macros", action="append", default=[], metavar="MACRO=N", help="try another value")
    parser.add_argument("--compilers", type=Path, default=COMPILERS, metavar="FOLDER")
    arguments = parser.parse_args()
    for target in arguments.targets:
        compiler = (AmdCompiler if target.startswith("gfx") else IntelCompiler).find(arguments.compilers)
        if compiler is None:
            sys.exit(f"{arguments.compilers} has no compiler for {target}; `tools/test --all` installs them.")
        with tempfile.TemporaryDirectory() as folder:
            if arguments.source.is_dir():
                shutil.copytree(arguments.source, folder, dirs_exist_ok=True)
            else:
                run_compiler([arguments.source.resolve(), "programs", "--for", target, "-o", folder])
            chosen = sorted(path for path in Path(folder).glob("*.cl") if re.search(arguments.programs, path.stem))
            for program in chosen:
                text = program.read_text()
                for name, _, value in (macro.partition("=") for macro in arguments.macros):
                    text = re.sub(rf"(?m)^#define {name} -?\d+$", f"#define {name} {value}", text, count=1)
                program.write_text(text)
            print_table(target, rows_of(compile_all(compiler, chosen, target), kernels=arguments.kernels))


if __name__ == "__main__":
    try:
        main()
    except CompileError as error:
        sys.exit(str(error))
