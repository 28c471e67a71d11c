"""Damaged result files, the files of version 0.1.0, and the versions that a result records."""

import json
import os
import random
import shutil
import subprocess
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import cosmobelt
from cosmobelt import _core
from program import PROGRAM, ROOT

STUDY = {
    "theory": {"emulator": "background"},
    "params": {"Omega_m": {"min": 0.3, "measured": 0.29, "sigma": 0.01}},
    "interest": {"Omega_m": {"values": [0.3, 0.31, 0.32]}},
    "toys": 2000,
    "levels": [0.95],
    "exact_checks": 0,
}
TABLE = "toys/000000000000-000000002000.h5"
READERS = {
    "load": lambda: cosmobelt.load("result"),
    "export": lambda: cosmobelt.export("result"),
    "plot": lambda: cosmobelt.plot("result"),
    "resume": lambda: cosmobelt.neyman(STUDY, output="result"),
    "merge": lambda: cosmobelt.merge("result", output="merged"),
}


def run_neyman(**options):
    """Whether the few toys may be quoted does not matter here."""
    try:
        return cosmobelt.neyman(STUDY, **options)
    except cosmobelt.DoNotQuote as caught:
        return caught.result


def run_program(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def pristine_result(tmp_path_factory):
    return run_neyman(output=tmp_path_factory.mktemp("pristine")).folder


@pytest.fixture
def result(pristine_result):
    return Path(shutil.copytree(pristine_result, "result"))


@pytest.fixture
def old_result():
    """`neyman` on STUDY, as version 0.1.0 stored it: without checksums or a list of versions."""
    with tarfile.open(ROOT / "tests/stored/result_0.1.0.tar.xz") as archive:
        archive.extractall(filter="data")
    return Path("result")


def read_files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def edit_json(file, edit):
    stored = json.loads(file.read_text())
    edit(stored)
    file.write_text(json.dumps(stored))


def flip_bit(file, offset=None):
    content = bytearray(file.read_bytes())
    content[len(content) // 2 if offset is None else offset] ^= 1
    file.write_bytes(content)


def truncate(file):
    os.truncate(file, file.stat().st_size // 2)


def assert_all_readers_refuse(name):
    before = read_files()
    for reader in READERS.values():
        with pytest.raises(cosmobelt.InputError, match=name):
            reader()
    assert read_files() == before


def get_versions(directory):
    return json.loads(Path(directory, "owner.json").read_text())["versions"]


@pytest.mark.parametrize("damage", [truncate, flip_bit])
@pytest.mark.parametrize("name", ["summary.json", "owner.json", "tally.cbor", "compiled.cbor", "toys.cbor", TABLE])
def test_a_damaged_file_is_refused_by_name(result, name, damage):
    if name.endswith(".json") and damage is flip_bit:  # a digit, so that the file is still valid JSON
        flip_bit(result / name, (result / name).read_bytes().index(b'"seed": 1') + len('"seed": '))
    else:
        damage(result / name)
    assert_all_readers_refuse(f"result/{name}: is .*damaged")


@pytest.mark.parametrize("removed", [[TABLE], [TABLE, "toys.cbor"], ["owner.json"]])
def test_a_missing_file_is_refused_by_name(result, removed):
    for name in removed:
        (result / name).unlink()
    assert_all_readers_refuse(removed[0])


def test_the_program_refuses_with_status_two_and_its_remedy_works(result):
    Path("study.yaml").write_text(json.dumps(STUDY))
    expected = json.loads((result / "summary.json").read_text())["belt"]
    edit_json(result / "summary.json", lambda summary: summary.pop("problems"))
    truncate(result / TABLE)
    commands = [["export", "result"], ["plot", "result"], ["neyman", "study.yaml", "--output", "result"]]
    for name, removed in [("summary.json", "summary.json"), (TABLE, "tally.cbor")]:
        for arguments in [*commands, ["merge", "result", "--output", "merged"]]:
            done = run_program(*arguments)
            assert done.returncode == 2, done.stderr
            assert done.stderr.startswith(f"error: result/{name}: is damaged")
        (result / removed).unlink()
    assert "summary.json is missing" in run_program("export", "result").stderr
    assert "tally.cbor is missing" in run_program("merge", "result").stderr
    assert run_neyman(output="result").summary["belt"] == expected


def test_a_kept_summary_is_checked_too(result):
    cosmobelt.profile(STUDY, output="result")
    truncate(result / "summary-neyman.json")
    assert_all_readers_refuse("result/summary-neyman.json: is damaged")


def test_a_summary_may_be_reformatted_but_not_be_newer(result):
    expected = _core.read_summary(result)
    edit_json(result / "summary.json", lambda summary: None)
    assert _core.read_summary(result) == expected
    edit_json(result / "summary.json", lambda summary: summary.update(format=99))
    assert_all_readers_refuse("summary.json: has format version 99")


def test_h5py_notices_a_flipped_bit_in_the_values(result):
    with h5py.File(result / TABLE) as table:
        chunks = {name: table[name].id.get_chunk_info(0) for name in ("scan", "t", "estimate", "flags")}
    generator = random.Random(1)
    for name, chunk in chunks.items():
        flip_bit(result / TABLE, chunk.byte_offset + generator.randrange(chunk.size))
        with h5py.File(result / TABLE) as table, pytest.raises(OSError, match="Fletcher32"):
            table[name][:]


def test_the_files_of_version_0_1_0_open(old_result):
    table = (old_result / TABLE).read_bytes()
    loaded = cosmobelt.load(old_result)
    assert loaded.interval("neyman", 0.95)[0].upper == pytest.approx(0.31164, abs=1e-5)
    assert "0.30000 (bound) to 0.31164" in repr(loaded)
    assert cosmobelt.read_bestfit(cosmobelt.export(old_result)[0])["Omega_m"] == pytest.approx(0.3)
    assert old_result / "figures/belt.pdf" in cosmobelt.plot(old_result)
    assert run_program("merge", "result", "--output", "merged", "--no-figures").returncode in (0, 3)
    run_neyman(output="result")
    for directory in (old_result, Path("merged")):
        assert (directory / TABLE).read_bytes() == table
        assert get_versions(directory) == list(dict.fromkeys(["0.1.0", cosmobelt.__version__]))
        with h5py.File(directory / TABLE) as file:
            assert np.isfinite(file["t"][:]).all()
    flip_bit(Path("merged", TABLE))
    with pytest.raises(cosmobelt.InputError, match="SHA-256"):
        cosmobelt.load("merged")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        (TABLE, truncate),
        (TABLE, Path.unlink),
        ("summary.json", truncate),
        ("summary.json", lambda file: edit_json(file, lambda summary: summary.pop("problems"))),
        ("summary.json", lambda file: edit_json(file, lambda summary: summary.pop("intervals"))),
        ("summary.json", lambda file: edit_json(file, lambda summary: summary["best_fit"].pop("params"))),
    ],
)
def test_damage_to_the_files_of_version_0_1_0_is_refused(old_result, name, damage):
    damage(old_result / name)
    assert_all_readers_refuse(f"result/{name}: is ")


def test_merging_and_resuming_record_every_version():
    def set_version(owner):
        del owner["sha256"]
        owner["versions"] = ["9.9.9"]

    for index in range(2):
        run_neyman(output=f"shard{index}", shard=(index, 2))
    assert get_versions("shard0") == [cosmobelt.__version__]
    edit_json(Path("shard1/owner.json"), set_version)
    assert run_program("merge", "shard0", "shard1", "--output", "merged", "--no-figures").returncode in (0, 3)
    assert get_versions("merged") == [cosmobelt.__version__, "9.9.9"]
    run_neyman(output="shard1", shard=(1, 2))
    assert get_versions("shard1") == ["9.9.9", cosmobelt.__version__]
