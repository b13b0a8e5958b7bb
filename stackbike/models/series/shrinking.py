"""Keep of a season's mean cycle what its cycles agree on.

The test is made for each octave of harmonics: a wandering level fakes slow waves and noise fakes
fast ones, so a smooth season survives noise, and a sharp one survives a random walk.
"""

import numpy as np

from stackbike.features.arithmetic import divide, weighted_mean

# An octave's evidence is thin, so it leans on the series' other octaves, and on the other series,
# as if they were this many more harmonics.
OTHER_OCTAVES, OTHER_SERIES = 4, 2
LEAST_RATIO, MOST_RATIO = 1e-2, 1e6  # of power to noise, so that no single octave decides


def shrunk_cycle(cycles: np.ndarray, weights: np.ndarray, doubt: np.ndarray | float) -> np.ndarray:
    """From cycles by phases by series, to phases by series. Zero where no phase was seen twice."""
    mean, total = weighted_mean(cycles, weights), weights.sum(axis=0)
    luck = divide((weights**2).sum(axis=0), total**2)  # one over the count of cycles
    repeats = (total * (1 - luck)).mean(axis=0)
    if not (tested := repeats > 1e-9).any():
        return np.zeros_like(mean)
    harmonics = np.fft.rfft(mean, axis=0)
    scatter = np.abs(np.fft.rfft(np.sqrt(weights) * (cycles - mean), axis=1)) ** 2
    noise = divide(scatter.sum(axis=0) * luck.mean(axis=0), repeats * tested)

    octave = np.ceil(np.log2(np.arange(1, len(harmonics)))).astype(int)
    count, edges = np.bincount(octave)[:, None], np.flatnonzero(np.diff(octave, prepend=-1))
    power, noise = (np.add.reduceat(x[1:], edges) for x in (np.abs(harmonics) ** 2, noise))
    ratio = np.log(divide(power, noise + power / MOST_RATIO, 1).clip(LEAST_RATIO))
    usual = ratio[:, tested].mean(axis=1, keepdims=True)
    strength = weighted_mean(ratio - usual, count)
    evidence = count.sum() * divide(repeats, (total * luck).mean(axis=0))
    ratio += (usual + strength - ratio) * OTHER_OCTAVES / (count + OTHER_OCTAVES)
    ratio -= strength * OTHER_SERIES / (evidence + OTHER_SERIES)

    harmonics[0] = 0
    harmonics[1:] *= ((1 - doubt * np.exp(-ratio)).clip(0) * tested)[octave]
    return np.fft.irfft(harmonics, len(mean), axis=0)
