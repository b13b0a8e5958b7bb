"""K-means clusters of routes, by period of day, weekend, airport and fare."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

MOST_CLUSTERS = 10
NEAR_ENOUGH = 0.03
SILHOUETTE_ROWS = 1500
COSTS = {"mean_fare": "fare", "mean_minutes": "minutes"}  # bike trips have no fare


@dataclass(frozen=True, eq=False)
class Clusters:
    routes: pd.DataFrame  # with `cluster`, from 1 for the one with most trips
    cost: str | None  # the column that stands for a route's price
    trials: pd.DataFrame  # inertia and silhouette by number of clusters


def cluster_routes(routes: pd.DataFrame) -> Clusters | None:
    """The fewest clusters with nearly the best silhouette. None if the routes are too alike."""
    cost = next((name for name in COSTS if name in routes and routes[name].notna().any()), None)
    features = _features(routes, cost)
    trips = routes["trips"].to_numpy(float)
    # Drawn by trips, so that the silhouette weighs routes as the fit does.
    drawn = np.random.default_rng(0).choice(len(trips), SILHOUETTE_ROWS, p=trips / trips.sum())
    labels, scores = {}, {}
    for count in range(2, min(MOST_CLUSTERS + 1, len(np.unique(features[drawn], axis=0)))):
        model = KMeans(count, n_init=3, random_state=0)
        labels[count] = model.fit_predict(features, sample_weight=trips / trips.sum())
        scores[count] = model.inertia_, silhouette_score(features[drawn], labels[count][drawn])
    if not scores:
        return None
    trials = pd.DataFrame.from_dict(scores, "index", columns=["inertia", "silhouette"])
    silhouette = trials["silhouette"]
    best = labels[(silhouette >= silhouette.max() - NEAR_ENOUGH).idxmax()]
    by_size = np.argsort(np.argsort(-np.bincount(best, trips))) + 1
    return Clusters(routes.assign(cluster=by_size[best]), cost, trials)


def _features(routes: pd.DataFrame, cost: str | None) -> np.ndarray:
    """Another period, kind of day or kind of ride is 1 away, and so are two deviations of cost."""
    columns = [pd.get_dummies(routes["period"]) / np.sqrt(2), routes[["weekend", "airport"]]]
    if cost:
        level = np.log1p(routes[cost].astype(float))
        columns.append(((level - level.mean()) / (2 * level.std() or 1)).fillna(0))
    return pd.concat(columns, axis=1).to_numpy(float)
