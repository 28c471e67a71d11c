"""Cobaya's input and MontePython's files, as their own programs write and read them."""

import subprocess

import numpy as np
import pytest
import yaml
from cobaya.cosmo_input import create_input
from cobaya.model import get_model
from cobaya.yaml import yaml_dump

import cosmobelt
from program import PROGRAM

pytestmark = pytest.mark.filterwarnings("ignore:Not carried over")

INPUT = """
theory:
  camb: {extra_args: {lens_potential_accuracy: 1, num_massive_neutrinos: 1, nnu: 3.044}}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  bao.sdss_dr12_consensus_bao: {speed: 10}
  H0.riess2020:
params:
  logA: {prior: {min: 1.61, max: 3.91}, drop: true}
  As: {value: 'lambda logA: 1e-10*np.exp(logA)'}
  ns: [0.8, 1.2]
  H0: {prior: {dist: uniform, loc: 40, scale: 60}}
  ombh2: {prior: {min: 0.005, max: 0.1}}
  omch2: 0.121
  tau: {prior: {dist: norm, loc: 0.054, scale: 0.007}}
  mnu: {prior: [0, 1]}
  A_planck: {prior: {min: 0.99, max: 1.01}}
  omegam:
  Omega_b:
  omega_b:
sampler: {mcmc: }
"""


def program(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True)


def convert(folder, text):
    (folder / "in.yaml").write_text(text)
    conversion = cosmobelt.convert("in.yaml")
    return yaml.safe_load(conversion.study.read_text()), "\n".join(conversion.notes)


def test_the_study_has_the_posterior_that_cobaya_finds_in_the_input(tmp_path, packages, released_data):
    (tmp_path / "in.yaml").write_text(INPUT)
    done = program("convert", "in.yaml")
    with pytest.warns(UserWarning, match="sampler: left out"):
        assert done.stdout == f"{cosmobelt.convert('in.yaml')}\n"
    for word in ("lens_potential_accuracy", "3.044 becomes", "H0.riess2020", "Omega_b: not among"):
        assert word in done.stdout
        assert word in (tmp_path / "in_study.yaml").read_text()

    info = yaml.safe_load(INPUT) | {"theory": {"cosmobelt.cobaya.Emulator": {"emulator": "mnu_single"}}}
    del info["params"]["Omega_b"], info["sampler"]
    theirs = get_model(info, packages_path=str(packages))
    ours = cosmobelt.Model("in_study.yaml", data=released_data)
    names = ["logA", "ns", "H0", "ombh2", "tau", "mnu", "A_planck"]
    first = dict(zip(names, [3.04, 0.96, 66.9, 0.0223, 0.05, 0.05, 1], strict=True))
    second = dict(zip(names, [3.07, 0.965, 66.2, 0.0224, 0.065, 0.15, 1.004], strict=True))
    change = -2 * (theirs.logpost(second) - theirs.logpost(first))
    assert ours.chi2(**second) - ours.chi2(**first) == pytest.approx(change, abs=1e-4)


@pytest.mark.parametrize("theory", ["camb", "classy"])
@pytest.mark.parametrize(
    ("choices", "emulator", "free"),
    [
        ({}, "base", set()),
        ({"neutrinos": "varying_mnu"}, "mnu", {"mnu"}),
        ({"neutrinos": "varying_Neff"}, "base", {"N_eff"}),
        ({"dark_energy": "de_w_wa"}, "base", {"w0", "wa"}),
    ],
)
def test_cobayas_presets_become_studies_that_load(tmp_path, released_data, theory, choices, emulator, free):
    info = create_input(preset=f"planck_2018_{theory}", **choices)
    info["likelihood"] = dict.fromkeys(["planck_2018_lowl.EE_clik", "planck_2018_highl_plik.TTTEEE_lite"])
    study, _ = convert(tmp_path, yaml_dump(info))
    assert study["theory"]["emulator"] == emulator
    lcdm = {"omega_b", "omega_cdm", "theta_s_100", "ln_A_s_1e10", "n_s", "tau_reio", "A_planck"}
    assert cosmobelt.Model("in_study.yaml", data=released_data).standard.keys() == lcdm | free


def test_class_neutrinos_become_sums(tmp_path):
    text = """
theory: {classy: {extra_args: {N_ncdm: 1, deg_ncdm: 3, N_ur: 1.00641}}}
likelihood: {bao.desi_dr2: }
params: {m_ncdm: {prior: {min: 0, max: 0.4}}, A_s: 2.1e-9}
"""
    study, notes = convert(tmp_path, text)
    assert "omega_b, omega_cdm, theta_s_100, n_s, tau_reio: not given" in notes
    assert study["params"] == {
        "N_eff": pytest.approx(4.046, abs=1e-4),
        "mnu": {"min": 0, "max": 1.2},
        "ln_A_s_1e10": pytest.approx(np.log(21)),
    }


@pytest.mark.parametrize("entry", ["omk: {prior: [-0.3, 0.3]}", "Alens: 1.1"])
def test_another_model_is_listed_and_does_not_run(tmp_path, released_data, entry):
    name = entry.split(":")[0]
    assert f"params.{name}: is unknown" in convert(tmp_path, f"likelihood: {{bao.desi_dr2: }}\nparams: {{{entry}}}")[1]
    with pytest.raises(cosmobelt.InputError, match=name):
        cosmobelt.Model("in_study.yaml", data=released_data)


def convert_with_bao(directory, text):
    return convert(directory, "likelihood: {bao.desi_dr2: }\n" + text)


@pytest.mark.parametrize(
    ("theory", "name"),
    [
        ("camb: {extra_args: {pivot_tensor: 0.002}}", "pivot_tensor"),
        ("classy: {extra_args: {T_ncdm: 0.9}}", "T_ncdm"),
        ("classy: {extra_args: {Gamma_dcdm: 10}}", "Gamma_dcdm"),
        ("camb: {params: {omk: [-0.1, 0.1]}}", "omk"),
    ],
)
def test_a_physical_input_of_the_theory_is_kept_and_refused(tmp_path, released_data, theory, name):
    assert name in convert_with_bao(tmp_path, f"theory: {{{theory}}}")[0]["params"]
    with pytest.raises(cosmobelt.InputError, match=name):
        cosmobelt.Model("in_study.yaml", data=released_data)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("theory: {camb: }\nparams: {rdrag: {prior: {dist: norm, loc: 146, scale: 1}}}", "free ruler"),
        ("theory: {camb: }\nparams: {hrdrag: [90, 110], H0: 70, rdrag: 'lambda hrdrag, H0: 100*hrdrag/H0'}", "ruler"),
        ("params: {x: {prior: {dist: norm, loc: 1.04, scale: 0.1}, drop: true}, thetastar: 'lambda x: x/100'}", "star"),
        ("params: {theta_MC_100: 1.04}", "theta_MC"),
        ("params: {cosmomc_theta: [0.010405, 0.010415]}", "theta_MC"),
        ("params: {R: [1.7, 1.8]}", "would read this parameter as r"),
        ("params: {H: 0.7}", "would read this parameter as h"),
        ("theory: {camb: }\nparams: {Omega_m: [0.2, 0.4]}", "CAMB does not take it"),
        ("params: {w: [-2, 0], wa: 'lambda w: -1 - w'}", "cannot couple"),
        ("params: {x: {prior: [0, 1], drop: true}, mnu: 'lambda x: x**2'}", "params.mnu: its value"),
        ("params: {x: {prior: [0, 1], drop: true}, H0: [60, 80], ombh2: 'lambda x, H0: x*H0'}", "params.ombh2"),
        ("params: {w: 'lambda wa: wa', wa: 'lambda w: w'}", "params.w: its value"),
        ("params: {mnu: {prior: {dist: loguniform, a: 0.01, b: 1}}}", "loguniform"),
        ("params: {As: {prior: {dist: norm, loc: 2.1e-9, scale: 3.0e-10}}}", "linear approximation"),
        ("params: {w: {prior: [-2, 0], periodic: true}}", "periodic"),
        ("params: {w: [-2, 0], wa: [-1, 1]}\nprior: {p: 'lambda w, wa: stats.norm.logpdf(w + wa)'}", "prior.p"),
        ("params: {w: [-2, 0]}\nprior: {p: 'lambda w: 0 if w < -1 else -np.inf'}", "prior.p"),
        ("params: {w: [-2, 0]}\nprior: {p: 'lambda w: stats.norm.pdf(w)'}", "prior.p"),
        ("theory: {camb: {extra_args: {neutrino_hierarchy: normal}}}", "neutrino_hierarchy"),
        ("theory: {camb: {extra_args: {dark_energy_model: EarlyQuintessence}}}", "EarlyQuintessence"),
        ("theory: {camb: {extra_args: {num_massive_neutrinos: 2}}}", "2 massive neutrinos"),
        ("theory: {camb: {external_primordial_pk: true}}", "external_primordial_pk"),
        ("theory: {classy: {extra_args: {N_ncdm: 2, m_ncdm: '0.01,0.05'}}}", "0.01,0.05"),
        ("theory: {classy: {extra_args: {non linear: none}}}", "non linear"),
        ("theory: {camb: , my_spectrum: }", "theory.my_spectrum"),
        ("post: {remove: {likelihood: {bao.desi_dr2: }}}", "post"),
    ],
)
def test_what_has_no_equivalent_is_named_and_refused(tmp_path, released_data, text, reason):
    study, notes = convert_with_bao(tmp_path, text)
    assert reason in "\n".join(study["unconverted"])
    assert reason in notes
    with pytest.raises(cosmobelt.InputError, match="unconverted"):
        cosmobelt.Model("in_study.yaml", data=released_data)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "theory: {camb: {params: {w: [-2, 0], mnu: 0.2}}}\nparams: {mnu: 0.1}",
            {"w0": {"min": -2, "max": 0}, "mnu": 0.1},
        ),
        ("params: {x: {prior: [0, 1], drop: true}, w: 'lambda x: -2**2/4 - x/2'}", {"w0": {"min": -1.5, "max": -1}}),
        ("params: {x: {prior: [-2, 0], drop: true}, r: 'lambda x: 10**x'}", {"r": {"min": 0.01, "max": 1}}),
        ("params: {x: {value: 2, drop: true}, As: 'lambda x: 1e-9 * x'}", {"ln_A_s_1e10": np.log(20)}),
        (
            "theory: {camb: }\nparams: {logA: [3, 3.1], As: 'lambda logA: 1e-10*np.exp(logA)'}",
            {"ln_A_s_1e10": {"min": 3, "max": 3.1}},
        ),
        ("theory: {camb: }\nparams: {theta_s_100: [0.5, 10], thetastar: 'lambda theta_s_100: theta_s_100/100'}", {}),
        ("params: {R: {prior: [0, 1], drop: true}, tau: 'lambda R: R/10'}", {"tau_reio": {"min": 0, "max": 0.1}}),
        ("theory: {classy: {extra_args: {N_ncdm: 1, m_ncdm: 0.06, N_eff: 2.0328}}}", {"mnu": 0.06}),
        ("theory: {classy: {extra_args: {N_ncdm: 1, m_ncdm: 0.06, Neff: 2.5}}}", {"mnu": 0.06, "N_eff": 2.5}),
        ("theory: {classy: {extra_args: {N_ncdm: 1, m_ncdm: 0.06}}}", {"mnu": 0.06, "N_eff": 4.0572}),
        ("theory: {classy: {extra_args: {N_ncdm: 3, N_ur: 0.00641, m_ncdm: '0.04, 0.04,0.04'}}}", {"mnu": 0.12}),
        ("theory: {classy: {extra_args: {l_max_scalars: 4000, k_pivot: 0.05, YHe: BBN}}}", {"mnu": 0}),
    ],
)
def test_equivalent_inputs_are_converted_exactly(tmp_path, text, expected):
    study, _ = convert_with_bao(tmp_path, text)
    assert "unconverted" not in study
    assert study.get("params", {}) == {name: pytest.approx(entry, rel=1e-10) for name, entry in expected.items()}


def test_gaussian_priors_of_every_form_have_cobayas_density(tmp_path):
    text = """
likelihood: {one: }
params:
  tau: {prior: {dist: truncnorm, loc: 0.06, scale: 0.01, a: -2, b: 3}}
  ns: {prior: {dist: truncnorm, loc: 0.96, scale: 0.02, min: 0.93, max: 1.0}}
  mnu: {prior: {dist: halfnorm, scale: 0.2}}
  omch2: {prior: {dist: norm, loc: 0.12, scale: 0.004}}
  baryons: {prior: [2.1, 2.3], drop: true}
  ombh2: {value: 'lambda baryons: baryons / 100'}
prior:
  two: 'lambda ombh2, omch2: stats.norm.logpdf(ombh2, 0.0221, 5e-4) + stats.norm.logpdf(omch2, scale=2e-3, loc=0.118)'
  explicit: 'lambda tau: -0.5 * ((tau - 0.05) / 0.02)**2'
"""
    study, _ = convert(tmp_path, text)
    bounds = {name: (entry.get("min"), entry.get("max")) for name, entry in study["params"].items()}
    assert bounds["tau_reio"] + bounds["n_s"] + bounds["omega_b"] == pytest.approx((0.04, 0.09, 0.93, 1, 0.021, 0.023))
    theirs, ours = get_model(yaml.safe_load(text)), cosmobelt.Model("in_study.yaml")
    differences = []
    for tau, ns, mnu, omch2, baryons in [(0.05, 0.95, 0.1, 0.121, 2.15), (0.08, 0.99, 0.4, 0.113, 2.24)]:
        point = {"tau": tau, "ns": ns, "mnu": mnu, "omch2": omch2}
        differences.append(ours.chi2(**point, ombh2=baryons / 100) + 2 * theirs.logprior(point | {"baryons": baryons}))
    assert differences[0] == pytest.approx(differences[1], abs=1e-6)


POINT = {"omega_b": 0.0223, "omega_cdm": 0.119, "theta_s_100": 1.0415, "logA": 3.05, "n_s": 0.97, "tau_reio": 0.056}


def write_bestfit(directory, columns):
    (directory / "a.bestfit").write_text(f"# {', '.join(columns)}\n{' '.join(map(str, columns.values()))}\n")
    return "a.bestfit"


def compute_derived_columns(emulator, **params):
    params = cosmobelt.Model({"theory": {"emulator": emulator}, "params": POINT | params}).params()
    return {name: params[name] for name in ("H0", "sigma8")}


@pytest.mark.parametrize(
    ("emulator", "params", "columns", "note"),
    [
        ("base", {}, {}, "one massive neutrino of 0.06 eV"),
        ("mnu", {"mnu": 0}, {}, "massless neutrinos"),
        ("mnu", {"mnu": 0.3}, {"m_ncdm": 0.1}, "three neutrinos"),
        ("mnu_single", {"mnu": 0.1}, {"m_ncdm": 0.1}, "one massive neutrino of 0.1 eV"),
        ("base", {"N_eff": 3.5132}, {"N_ur": 2.5}, "one massive neutrino"),
        ("base", {"N_eff": 3.5132}, {"N_eff": 2.5}, "N_eff as the number of massless ones"),
    ],
)
def test_a_best_fit_gets_the_neutrinos_that_its_derived_columns_imply(tmp_path, emulator, params, columns, note):
    derived = compute_derived_columns(emulator, **params)
    conversion = cosmobelt.convert(write_bestfit(tmp_path, POINT | columns | derived))
    assert note in "\n".join(conversion.notes)
    point = cosmobelt.Model(conversion.study).params()
    assert {name: point[name] for name in derived} == pytest.approx(derived, rel=1e-9)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"H0": 64.0}, "H0 = 67."),
        ({"m_ncdm": 0.1}, "does not determine their number"),
        ({"f_ede": 0.1, "A_planck": 1.0}, "f_ede: is unknown"),
        ({"A_planck": 1.0, "Omega_k": -0.01}, "Omega_k: is unknown"),
        ({"R": 0.1}, "R: is unknown"),
    ],
)
def test_a_best_fit_of_another_model_is_refused(tmp_path, columns, reason):
    conversion = cosmobelt.convert(write_bestfit(tmp_path, POINT | columns))
    assert reason in "\n".join(yaml.safe_load(conversion.study.read_text())["unconverted"])
    with pytest.raises(cosmobelt.InputError, match="unconverted"):
        cosmobelt.Model(conversion.study)


def test_a_sampled_amplitude_keeps_its_error_and_unchecked_neutrinos_are_stated(tmp_path):
    (tmp_path / "a.covmat").write_text("# A_s, n_s\n4e-22 5e-14\n5e-14 2.5e-5\n")
    conversion = cosmobelt.convert(write_bestfit(tmp_path, {"n_s": 0.96, "A_s": 2e-9}), "a.covmat")
    assert "assumes one massive neutrino of 0.06 eV" in "\n".join(conversion.notes)
    assert np.loadtxt("a_study_measurements.txt", usecols=1) == pytest.approx([0.96, np.log(20)])
    assert np.loadtxt("a_study_covariance.txt") == pytest.approx(np.array([[2.5e-5, 2.5e-5], [2.5e-5, 1e-4]]))


def test_text_stays_in_its_comment_and_no_file_is_replaced(tmp_path):
    study, _ = convert(tmp_path, 'likelihood: {bao.desi_dr2: }\nprior: {"x\\ntoys: 5": "f"}\nparams: {"y\\ntoys: 5": }')
    assert "toys" not in study
    before = (tmp_path / "in_study.yaml").read_text()
    with pytest.raises(cosmobelt.InputError, match="exists already"):
        convert(tmp_path, "likelihood: {sn.union3: }")
    assert (tmp_path / "in_study.yaml").read_text() == before


def test_montepythons_planck_files_give_its_best_fit_and_errors(released_data):
    bestfit, covmat = (released_data / f"montepython/{kind}/base2018TTTEEE.{kind}" for kind in ("bestfit", "covmat"))
    values, (names, matrix) = cosmobelt.read_bestfit(bestfit), cosmobelt.read_covmat(covmat)
    assert list(values.values()) == np.loadtxt(bestfit).tolist()
    assert (matrix == np.loadtxt(covmat)).all()
    assert (values["theta_s_100"], values["A_cib_217"]) == (1.041787, 54.88111)

    assert "A_cib_217" in program("convert", covmat, bestfit, "--output", "a b/prior.yaml").stdout
    study = yaml.safe_load(cosmobelt.convert(bestfit, covmat, output="a b/prior.yaml").study.read_text())
    for key in ("measurements", "covariance"):
        study["likelihood"]["montepython"][key] = f"a b/prior_{key}.txt"
    fit = cosmobelt.fit(study | {"exact_checks": 0, "toys": 100}).summary["best_fit"]
    for name in names[:6]:
        assert fit["params"][name] == pytest.approx(values[name], rel=1e-6)
        assert fit["errors"][name] == pytest.approx(np.sqrt(matrix[names.index(name)][names.index(name)]), rel=1e-3)
    point = cosmobelt.evaluate(cosmobelt.convert(bestfit)).params
    assert {name: point[name] for name in names[:6]} == {name: values[name] for name in names[:6]}
    # The chain derived it with an earlier CLASS.
    assert abs(point["H0"] - values["H0"]) < 0.1 * np.sqrt(matrix[names.index("H0")][names.index("H0")])


def test_a_fit_is_exported_as_montepython_reads_it(tmp_path):
    params = {"omega_b": {"measured": 0.0222, "sigma": 0.0002}, "mnu": {"measured": 0.3, "sigma": 0.05}}
    params |= {"logA": {"measured": 3.05, "sigma": 0.01}, "tau": {"measured": 0.055, "sigma": 0.002}}
    result = cosmobelt.fit({"theory": {"emulator": "mnu"}, "params": params, "toys": 100, "exact_checks": 0})
    assert program("export", result.folder).stdout.split() == [str(file) for file in cosmobelt.export(result)]

    def read(kind):
        """Names part at commas, and values at white space."""
        file = result.folder / f"montepython.{kind}"
        return [name.strip() for name in file.read_text().splitlines()[0][1:].split(",")], np.loadtxt(file)

    values = dict(zip(*read("bestfit"), strict=True))
    assert (values["omega_b"], values["M_tot"], values["ln10^{10}A_s"]) == pytest.approx((0.0222, 0.3, 3.05), rel=1e-5)
    names, matrix = read("covmat")
    rows = [names.index(name) for name in ("omega_b", "tau_reio", "ln_A_s_damped")]
    expected = [[0.0002**2, 0, 0], [0, 0.002**2, -2 * 0.002**2], [0, -2 * 0.002**2, 0.01**2 + 4 * 0.002**2]]
    assert matrix[np.ix_(rows, rows)] == pytest.approx(np.array(expected), rel=1e-3, abs=1e-10)
    assert cosmobelt.read_bestfit(result.folder / "montepython.bestfit") == pytest.approx(result.params)


def test_cosmomcs_covmat_is_read(released_data):
    file = released_data / "planck_supp_data_and_covmats/covmats/base_mnu_plikHM_TTTEEE_lowl_lowE.covmat"
    assert cosmobelt.read_covmat(file)[0][:6] == ["omega_b", "omega_cdm", "theta", "tau_reio", "mnu", "ln_A_s_1e10"]


def test_a_best_fit_as_people_save_it(tmp_path):
    (tmp_path / "a.bestfit").write_bytes(b"\xef\xbb\xbf# My fit\r\n\r\n# ombh2, NS\r\n2.2D-2,\t0.96\r\n")
    assert cosmobelt.read_bestfit("a.bestfit") == {"omega_b": 0.022, "n_s": 0.96}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.bestfit", "# omega_b, n_s\n2.237 0.96", "scaled"),
        ("a.bestfit", "# omega_b, n_s\n0.022 0.96 1", "names its 3 columns"),
        ("a.bestfit", "# omega_b, ombh2\n0.022 0.022", "twice"),
        ("a.bestfit", "# omega_b, n_s\n0.022 nan", "nan"),
        ("a.bestfit", "# omega_b\n0.022\n0.023", "a best fit is one"),
        ("a.covmat", "# omega_b, n_s\n1 0", "1 rows for 2"),
        ("a.covmat", "# omega_b, n_s\n1 0.5\n0 1", "no covariance"),
        ("a.covmat", "# omega_b, n_s\n1 2\n2 1", "no covariance"),
        ("a.yaml", "params: {H0: 70}", "not Cobaya's input"),
        ("a.yaml", "likelihood: {one: }\nparams: {H0: 70, H0: 68}", "twice"),
        ("a.yaml", "likelihood: {one: }\nparams: {H0: {prior: {min: 6O, max: 80}}}", "needs a number"),
        ("a.yaml", "likelihood: [", "not valid YAML"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(cosmobelt.InputError, match=message):
        (cosmobelt.read_covmat if name == "a.covmat" else cosmobelt.convert)(name)
    assert [file.name for file in tmp_path.iterdir()] == [name]
