"""The Tigers' bootstrap filter in `particles`.

The model is a Feynman-Kac class with its density written by hand and NumPy's fastest normal
generator, which is quicker than the library's distribution objects. It resamples at every game.
"""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
import particles
from scipy.special import gammaln

problem = json.load(sys.stdin)
params, runs = problem["params"], np.array(problem["runs"], dtype=float)
eta = params["mu"] + params["gamma"] * np.array(problem["opponent"])
log_factorial = gammaln(runs + 1)
rng = np.random.Generator(np.random.SFC64(0))
np.random.seed(0)  # noqa: NPY002 - the library's resampler draws from the global state


class Tigers(particles.FeynmanKac):
    """Poisson runs with AR(1) form."""

    def M0(self, n: int) -> np.ndarray:
        """Draw the first game's form."""
        return params["sigma"] * rng.standard_normal(n)

    def M(self, t: int, form: np.ndarray) -> np.ndarray:
        """Move form on by a game."""
        moved = rng.standard_normal(len(form))
        moved *= params["sigma"]
        moved += params["phi"] * form
        return moved

    def logG(self, t: int, before: np.ndarray, form: np.ndarray) -> np.ndarray:
        """Return the log-probability of the game's runs."""
        log_mean = form + eta[t]
        log_weights = runs[t] * log_mean
        log_weights -= np.exp(log_mean, out=log_mean)
        log_weights -= log_factorial[t]
        return log_weights


def run_filter(n: int) -> tuple[float, float]:
    """Return one filter's CPU seconds and log-likelihood."""
    start = time.process_time()
    smc = particles.SMC(Tigers(len(runs)), N=n, resampling="systematic", ESSrmin=1, collect="off")
    smc.run()
    return time.process_time() - start, smc.logLt


answer = {
    "filters": [[run_filter(n) for _ in range(repeats)] for n, repeats in problem["filters"]],
    "versions": {name: version(name) for name in ("particles", "numpy", "numba")},
}
print(json.dumps(answer))
