"""`data fetch` with the shipped list of sets, from a mirror on this machine."""

import ssl
import subprocess
import sys
from pathlib import Path

from cobaya.component import get_component_class
from data_mirror import DATA_SETS, serve_mirror

from program import PROGRAM


def run_data_command(*arguments):
    return subprocess.run([PROGRAM, "data", *arguments, "--data", "data"], capture_output=True, text=True)


def test_every_set_arrives_although_one_fails_and_cobaya_accepts_them(data_mirror, tmp_path):
    done = run_data_command("fetch")
    # The released files at hand lack two of Commander's, so the mirror answers 404 for that set.
    assert done.returncode == 1
    assert "planck_2018_lowT.zip: HTTP status 404" in done.stderr
    assert "run `data fetch low_tt`" in done.stderr
    assert "KiB received" in done.stderr
    states = dict(line.split()[:2] for line in done.stdout.splitlines())
    assert states == dict.fromkeys(DATA_SETS, "ok") | {"low_tt": "absent"}
    whole_trees = {data_set["url"] for data_set in DATA_SETS.values() if "files_url" in data_set}
    assert whole_trees.isdisjoint(data_mirror.requested_urls)
    for name in (
        "planck_2018_highl_plik.TTTEEE_lite_native",
        "planck_2018_lowl.EE",
        "planck_2018_lowl.EE_sroll2",
        "planck_2018_lensing.native",
        "bao.desi_dr2",
        "sn.pantheonplus",
    ):
        assert get_component_class(name, kind="likelihood").is_installed(path=str(tmp_path)), name


def test_a_complete_set_gets_only_a_missing_version_file(data_mirror):
    version_file = Path("data/sn_data/version.dat")
    assert run_data_command("fetch", "union3").returncode == 0
    data_mirror.requested_urls.clear()
    version_file.unlink()
    assert run_data_command("fetch", "union3").returncode == 0
    assert version_file.read_text() == "v1.8"
    version_file.write_text("v2.0")
    assert run_data_command("fetch", "union3").returncode == 0
    assert version_file.read_text() == "v2.0"
    assert data_mirror.requested_urls == []


def test_a_sites_ca_file_is_used(released_data, monkeypatch):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key.pem -out ca.pem -subj /CN=site"
    openssl = Path(sys.base_prefix, "bin/openssl")
    subprocess.run([openssl, *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("ca.pem", "key.pem")
    variables = ("CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
    for variable in variables:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_mirror(released_data, context) as server:
        monkeypatch.setenv("COSMOBELT_DATA_MIRROR", server.url)
        untrusted = run_data_command("fetch", "union3")
        assert untrusted.returncode == 1
        assert "set CURL_CA_BUNDLE" in untrusted.stderr
        assert "SSL peer certificate" in untrusted.stderr
        for variable, name in zip(variables, ("union3", "low_lognormal", "low_two_bins"), strict=True):
            monkeypatch.setenv(variable, "absent.pem")
            refused = run_data_command("fetch", name)
            assert (refused.returncode, f"{variable}=absent.pem: cannot be read" in refused.stderr) == (2, True)
            monkeypatch.setenv(variable, "ca.pem")
            assert run_data_command("fetch", name).stdout.split()[:2] == [name, "ok"]
            monkeypatch.delenv(variable)
