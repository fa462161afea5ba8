import numba
import numpy as np
import pandas as pd
import pytest

import hothand as hh

TRUTH = {"Intercept": 1.2, "x": 0.003, "theta": 0.3, "phi": 0.7, "sigma": 0.5, "k": 4.0}
START = {"Intercept": 0.5, "x": 0.0, "theta": 0.6, "phi": 0.2, "sigma": 0.3, "k": 2.0}


def simulated(family="poisson", process="ar1", start="stationary", truth=TRUTH):
    """Four sequences with gaps, a blank outcome and a covariate in the hundreds."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"y": 0.0, "x": rng.normal(0, 100, 120), "who": np.repeat(list("abcd"), 30)}
    )
    data["t"] = (1 + (rng.random(120) < 0.1)).cumsum()
    data.loc[7, "y"] = np.nan
    model = hh.FormModel(
        "y ~ x", data, family=family, process=process, time="t", by="who", start=start
    )
    return model.replace(data=model.simulate(truth, rng=1))


@pytest.mark.parametrize(
    ("family", "process", "start"),
    [
        ("poisson", "ar1", "stationary"),
        ("poisson", "ar1", "zero"),
        ("poisson", "ou", "stationary"),
        ("poisson", "constant", "stationary"),
        ("bernoulli", "independent", "stationary"),
        ("negative_binomial", "none", "stationary"),
    ],
)
def test_default_search_climbs_to_the_exact_maximum(family, process, start):
    model = simulated(family, process, start)
    best = model.fit().loglik
    search = hh.iterated_filter(model, START, rng=0)
    reached = model.loglik(search.params)
    assert model.loglik(START) < best - 2
    assert best - 0.5 < reached < best + 1e-3
    assert search.loglik == pytest.approx(reached, abs=4 * search.std_error + 1e-6)


@pytest.mark.parametrize("intercept", [1.2, 3.4])  # Counts on both sides of 30 in the second.
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_with_no_walk_to_speak_of_the_trace_is_the_likelihood(family, intercept):
    truth = TRUTH | {"Intercept": intercept, "sigma": 0.1}
    model = simulated(family, truth=truth)
    search = hh.iterated_filter(model, truth, n_particles=500, n_iterations=200, rw_sd=1e-12, rng=0)
    ratios = np.exp(search.traces.loglik.dropna() - model.loglik(truth))
    assert ratios.mean() == pytest.approx(1, abs=4 * ratios.sem())
    assert ratios.sem() < 0.05


def test_steps_have_the_stated_size_timing_scale_and_cooling():
    # One particle is never selected against, so its trace is the bare random walk.
    data = pd.DataFrame({"y": [1] * 25, "x": 1.0})
    model = hh.FormModel("y ~ x", data, process="ar1", start="zero")
    start = {"Intercept": 2.0, "x": 0.0, "phi": 1.0, "sigma": 0.3}
    search = hh.iterated_filter(
        model,
        start,
        n_particles=1,
        n_iterations=2000,
        rw_sd={"Intercept": 0.02, "x": 0.01, "sigma": 0.03},
        cooling=0.9,
        at_start=["Intercept", "sigma"],
        log_scale=["Intercept"],
        rng=0,
    )
    trace = search.traces.loc[0]
    assert trace.iloc[0].drop("loglik").to_dict() == pytest.approx(start)
    assert (trace.phi == 1).all()
    walk = np.column_stack([np.log(trace.Intercept), trace.x, np.log(trace.sigma)])
    steps = np.diff(walk, axis=0) / 0.9 ** (np.arange(2000) / 50)[:, None]
    assert steps.std(axis=0) == pytest.approx([0.02, 0.01 * 25**0.5, 0.03], rel=0.06)
    assert abs(np.corrcoef(steps.T) - np.eye(3)).max() < 0.09


def test_many_starts_give_the_best_end_on_any_number_of_threads(monkeypatch):
    model, results = simulated(start="zero"), []
    starts = pd.DataFrame(START, index=["explosive", "flat", "walk"])
    starts = starts.assign(phi=[1.5, 0.0, 1.0], sigma=[0.6, 1e-9, 0.3])
    for threads in (1, 3):
        monkeypatch.setattr(numba, "get_num_threads", lambda threads=threads: threads)
        results.append(hh.iterated_filter(model, starts, n_particles=200, n_iterations=20, rng=0))
    one, three = results
    pd.testing.assert_frame_equal(one.traces, three.traces, check_exact=True)
    pd.testing.assert_frame_equal(one.ends, three.ends, check_exact=True)
    assert np.isfinite(one.ends.loglik).all()
    assert one.loglik == one.ends.loglik.max() > one.ends.loglik["flat"]
    assert one.params.sigma == one.traces.sigma[one.ends.loglik.idxmax(), 20]
    assert "best 3 of 3" in repr(one)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"sigma": 0}, {}, "sigma walks on the log scale"),
        ({"phi": 1}, {}, "start='zero'"),
        ({"x": np.inf}, {}, "x must start at a finite"),
        ({}, {"log_scale": ["x"]}, "x walks on the log scale"),
        ({}, {"log_scale": ["phi"]}, "only with start='zero'"),
        ({}, {"at_start": ["mu"]}, "at_start.*'mu'"),
        ({}, {"rw_sd": {"gamma": 0.1}}, "rw_sd.*'gamma'"),
        ({}, {"rw_sd": -0.1}, "rw_sd must be"),
        ({}, {"cooling": 0}, "cooling"),
        ({}, {"n_iterations": 0}, "n_iterations"),
        ({}, {"n_particles": 10**7, "n_iterations": 10**4}, "limit"),
        ({"Intercept": 500}, {"n_iterations": 1}, "Every search collapsed"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(ValueError, match=message):
        hh.iterated_filter(simulated(), START | change, **options)
