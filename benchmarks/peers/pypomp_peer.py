"""The Tigers' bootstrap filter and IF2 in pypomp.

It runs in JAX's default single precision, which is its faster setting, with a process that moves
all particles at once and the density written by hand.
"""

import json
import sys
import time
from importlib.metadata import version
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pypomp as pp
from scipy.special import gammaln

problem = json.load(sys.stdin)
runs = np.array(problem["runs"], dtype=float)
games = np.arange(len(runs) + 1.0)


# pypomp matches these functions' arguments by name.
def rinit(theta_: dict, key: jax.Array, covars: dict, t0: float) -> dict:
    """Start with no form."""
    return {"form": 0.0}


@pp.vectorized
def rproc(X_: dict, theta_: dict, key: jax.Array, covars: dict, t: float, dt: float) -> dict:
    """Move form on by a game."""
    noise = jax.random.normal(key, X_["form"].shape)
    return {"form": theta_["phi"] * X_["form"] + theta_["sigma"] * noise}


def dmeas(Y_: dict, X_: dict, theta_: dict, covars: dict, t: float) -> Any:
    """Return the log-probability of the game's runs."""
    log_mean = X_["form"] + theta_["mu"] + theta_["gamma"] * covars["opponent"]
    return Y_["runs"] * log_mean - jnp.exp(log_mean) - Y_["log_factorial"]


model = pp.Pomp(
    ys=pd.DataFrame({"runs": runs, "log_factorial": gammaln(runs + 1)}, index=games[1:]),
    theta=pp.PompParameters(problem["params"]),
    statenames=["form"],
    t0=0.0,
    rinit=rinit,
    rproc=rproc,
    dmeas=dmeas,
    nstep=1,
    covars=pd.DataFrame({"opponent": [0.0, *problem["opponent"]]}, index=games),
    par_trans=pp.ParTrans(
        lambda p: p | {name: jnp.log(p[name]) for name in ("mu", "sigma")},
        lambda p: p | {name: jnp.exp(p[name]) for name in ("mu", "sigma")},
    ),
)


def run_filter(n: int, seed: int) -> tuple[float, float]:
    """Return one filter's CPU seconds and log-likelihood."""
    theta, key = pp.PompParameters(problem["params"]), jax.random.key(seed)
    start = time.process_time()
    model.pfilter(n, key=key, theta=theta)
    loglik = float(model.theta.logLik[0])
    return time.process_time() - start, loglik


def run_search(seed: int) -> tuple[float, dict[str, float]]:
    """Return one IF2 search's CPU seconds and end point."""
    settings, theta = problem["search"], pp.PompParameters(problem["params"])
    walk = pp.RWSigma(dict.fromkeys(problem["params"], settings["rw_sd"]), ["mu", "sigma"])
    walk, key = walk.geometric_cooling(settings["cooling"]), jax.random.key(seed)
    start = time.process_time()
    model.mif(settings["n_particles"], settings["n_iterations"], walk, key=key, theta=theta)
    seconds = time.process_time() - start
    end = model.results_history[-1].traces().iloc[-1]
    return seconds, {name: float(end[name]) for name in problem["params"]}


answer = {
    "filters": [[run_filter(n, i) for i in range(repeats)] for n, repeats in problem["filters"]],
    "searches": [run_search(seed) for seed in range(3)],
    "versions": {name: version(name) for name in ("pypomp", "jax")},
}
print(json.dumps(answer))
