"""tidy.py [PATTERN]: clang-tidy on the build's translation units, or on those whose path contains PATTERN.

tidy_passed.txt holds a hash of the sources, flags and checks of each unit that passed. Only units that changed are
checked, also in a fresh clone. Delete it to check all, as after upgrading the tools. Needs what .ci/run sets up.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATABASE = ROOT / "build/tidy"
PASSED = ROOT / ".ci/tidy_passed.txt"
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


def read_output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def collect_sources(file: Path, sources: dict[Path, str]) -> dict[Path, str]:
    """Adds the text of `file`, and of the project's files that it includes."""
    if file.is_file() and (file := file.resolve()) not in sources:
        sources[file] = file.read_text()
        for name in INCLUDE.findall(sources[file]):
            for directory in (file.parent, ROOT, ROOT / "src"):
                collect_sources(directory / name, sources)
    return sources


def hash_unit(file: Path, compile_command: str) -> str:
    content = [compile_command, (ROOT / ".clang-tidy").read_text(), *collect_sources(file, {}).values()]
    return hashlib.sha256(json.dumps(content).replace(str(ROOT), "").encode()).hexdigest()[:24]


def check_unit(file: str, tidy: list[str]) -> bool:
    process = subprocess.run([*tidy, file], capture_output=True, text=True)
    report = process.stdout + process.stderr if process.returncode != 0 else ""
    print(f"{report}{'passed' if process.returncode == 0 else 'FAILED'}: {Path(file).relative_to(ROOT)}", flush=True)
    return process.returncode == 0


def main(pattern: str) -> int:
    # One build of the kernels is enough to check them, and third-party code is left out.
    entries = {entry["file"]: entry for entry in json.loads((ROOT / "build/compile_commands.json").read_text())}
    tracked = {ROOT / name for name in read_output("git", "-C", ROOT, "ls-files", "*.cpp").splitlines()}
    covered = {file: tracked & collect_sources(Path(file), {}).keys() for file in entries}
    if missing := tracked.difference(*covered.values()):
        print("error: the build does not compile", *missing)
        return 1
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(json.dumps(list(entries.values())))

    compiler = ROOT / ".env/bin/g++"
    compiler_arguments = (
        f"--gcc-install-dir={Path(read_output(compiler, '-print-libgcc-file-name')).parent}",
        f"-isystem{ROOT}/.env/include",
        f"--sysroot={read_output(compiler, '-print-sysroot')}",
    )
    tidy = [f"{ROOT}/.env-ci/bin/clang-tidy", "--quiet", "-p", str(DATABASE)]
    tidy += [f"--extra-arg={argument}" for argument in compiler_arguments]
    hashes = {file: hash_unit(Path(file), entries[file]["command"]) for file in entries if covered[file]}
    passed = set(PASSED.read_text().split() if PASSED.exists() else []) & set(hashes.values())
    files = [file for file in hashes if hashes[file] not in passed and pattern in file]
    files.sort(key=lambda file: -len(covered[file]))
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        results = list(pool.map(lambda file: check_unit(file, tidy), files))
    passed |= {hashes[file] for file, result in zip(files, results, strict=True) if result}
    PASSED.write_text("".join(f"{digest}\n" for digest in sorted(passed)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else ""))
