"""scikit-learn's Gaussian mixture, fitted on a grey histogram.

Grey pixels have 256 values, so EM on their counts is the same fit as EM on the pixels, at a fraction of the work.
"""

import numpy as np
from sklearn.mixture import GaussianMixture

from rbkeras.core.geometry import Array

COMPONENTS, STARTS = 6, 25
_EPSILON = 10 * np.finfo(float).eps  # scikit-learn's guard against an empty component


def histogram(grey: Array) -> Array:
    return np.bincount(grey.ravel(), minlength=256)


def fit_histogram(counts: Array, mixture: GaussianMixture | None = None) -> GaussianMixture:
    """Fit as `mixture.fit(pixels)` would, with its settings and any initial values. All starts run at once."""
    mixture = mixture or GaussianMixture(COMPONENTS, n_init=STARTS, random_state=0)
    levels = np.flatnonzero(counts).astype(float)
    shares = counts[counts > 0] / counts.sum()
    powers = np.stack([np.ones_like(levels), levels, levels**2])

    def maximise(belonging: Array) -> Array:
        """Weights, means and variances, for each start and component."""
        mass, first, second = np.moveaxis(belonging @ (powers * shares).T, -1, 0)
        mass = mass + _EPSILON / counts.sum()
        means = first / mass
        return np.stack([mass, means, np.maximum(second / mass - means**2, 0) + mixture.reg_covar])

    if mixture.means_init is None:
        fitted = maximise(_k_means(levels, shares, mixture))
    else:
        given = (mixture.weights_init, mixture.means_init, 1 / np.ravel(mixture.precisions_init))
        fitted = np.stack([np.ravel(values) for values in given])[:, None].astype(float)

    bounds, steps = np.full(fitted.shape[1], -np.inf), np.zeros(fitted.shape[1], int)
    running = np.arange(fitted.shape[1])
    while len(running) and steps.max() < mixture.max_iter:
        weights, means, variances = fitted[:, running, :, None]
        logs = np.log(weights) - 0.5 * np.log(2 * np.pi * variances) - (levels - means) ** 2 / (2 * variances)
        top = logs.max(1, keepdims=True)
        density = np.exp(np.maximum(logs - top, -200))  # smaller numbers are slow, and are nothing
        total = density.sum(1, keepdims=True)
        bound = (np.log(total) + top)[:, 0] @ shares
        fitted[:, running] = maximise(density / total)
        moving = np.abs(bound - bounds[running]) >= mixture.tol
        bounds[running] = bound
        steps[running] += 1
        running = running[moving]

    best = int(bounds.argmax())
    weights, means, variances = fitted[:, best]
    mixture.weights_, mixture.means_ = weights / weights.sum(), means[:, None]
    mixture.covariances_ = variances[:, None, None]
    mixture.precisions_ = 1 / mixture.covariances_
    mixture.precisions_cholesky_ = np.sqrt(mixture.precisions_)
    mixture.converged_, mixture.n_iter_, mixture.lower_bound_ = (
        best not in running,
        int(steps[best]),
        float(bounds[best]),
    )
    mixture.n_features_in_ = 1
    return mixture


def _k_means(levels: Array, shares: Array, mixture: GaussianMixture) -> Array:
    """Each start's first assignment of levels to components, by k-means++ and Lloyd's steps, as scikit-learn starts."""
    rng = np.random.default_rng(mixture.random_state)
    centres = np.empty((mixture.n_init, mixture.n_components))
    distance = np.full((mixture.n_init, len(levels)), 1e6)
    for component in range(mixture.n_components):
        odds = np.cumsum(distance * shares + 1e-300, axis=1)
        centres[:, component] = levels[(odds < rng.random((mixture.n_init, 1)) * odds[:, -1:]).sum(1)]
        distance = np.minimum(distance, (levels - centres[:, component, None]) ** 2)
    # In one dimension a cluster is a run of levels, so running sums give its mean.
    mass, moment = (np.concatenate([[0], np.cumsum(values)]) for values in (shares, shares * levels))
    centres.sort(axis=1)
    for _ in range(30):
        cuts = np.searchsorted(levels, (centres[:, 1:] + centres[:, :-1]) / 2)
        cuts = np.pad(cuts, ((0, 0), (1, 1)), constant_values=(0, len(levels)))
        held = np.diff(mass[cuts])
        centres = np.where(held > 0, np.diff(moment[cuts]) / np.maximum(held, 1e-300), centres)
    index = np.arange(len(levels))
    return np.asarray((index >= cuts[:, :-1, None]) & (index < cuts[:, 1:, None]), float)


def clusters_of_levels(mixture: GaussianMixture) -> Array:
    """The component that each of the 256 grey levels falls in."""
    return np.asarray(mixture.predict(np.arange(256.0)[:, None]))
