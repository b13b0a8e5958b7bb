"""What the raw trips add: places, tips and kinds of route."""

from dataclasses import replace

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from stackbike.report.calendar import HOURS
from stackbike.report.page import Card, Finding, Findings, Listing, Section, card
from stackbike.report.plots import charts
from stackbike.report.plots.figure import BLUE, ORANGE
from stackbike.report.plots.maps import zone_map
from stackbike.report.summaries.routes import COSTS, NEAR_ENOUGH, Clusters, cluster_routes
from stackbike.report.words import SIGNIFICANCE, number, p_value, percent
from stackbike.text import counted
from stackbike.trips.details import TripDetails

MOST_ZONES, MOST_ROUTES = 10, 8


def zone_labels(details: TripDetails) -> pd.Series:
    """By id, a zone's name; with the id where names repeat, and its id where it has none."""
    zones = details.zones.set_index("zone", drop=False)
    names = zones["zone_name"].fillna("zone " + zones["zone"]).astype(str)
    return names.mask(names.duplicated(keep=False), names + " (" + zones["zone"] + ")")


def section(details: TripDetails) -> Section:
    labels = zone_labels(details)
    cards = [
        card("Where trips start", places(details, labels), wide=True),
        card("Tipping", tipping(details.tips), wide=True),
        *route_cards(details, labels),
    ]
    dropped = ", ".join(f"{count:,} ({why})" for why, count in details.dropped.items() if count)
    return Section(
        "Trips", f"{details.kept:,} trips were kept. Dropped: {dropped or 'none'}.", cards
    )


def places(details: TripDetails, labels: pd.Series) -> Findings:
    zones = details.zones.set_index("zone").assign(label=labels)
    trips = zones.set_index("label")["trips"].sort_values(ascending=False)
    shares = trips / trips.sum()
    sentence = (
        f"The busiest zone is {trips.index[0]}, with {trips.iloc[0]:,} trips "
        f"({percent(shares.iloc[0])}). It takes {(shares.cumsum() < 0.8).sum() + 1} of "
        f"{counted(len(trips), 'zone')} to reach 80% of all trips."
    )
    ranking = charts.ranking(trips.iloc[:MOST_ZONES], "trips", ",")
    if details.shapes or zones["latitude"].notna().any():
        return Finding(
            sentence,
            zone_map(zones, details.shapes),
            ranking,
            note="Click a zone to see its series.",
        )
    return Finding(
        sentence, ranking, note="For a map, give `stackbike trips` outlines with --zones."
    )


def tipping(tips: pd.DataFrame) -> Findings:
    if tips.empty or not tips["card_trips"].any():
        return None
    tips = tips[tips["card_trips"] > 0]
    tips = tips.set_index(tips["airport"].map({True: "airport rides", False: "other rides"}))
    tipped, rides = tips["tipped"], tips["card_trips"]
    rates = tipped / rides
    sentence = f"Riders tip on {' and '.join(f'{r:.1%} of {kind}' for kind, r in rates.items())}. "
    if len(tips) == 2 and 0 < tipped.sum() < rides.sum():
        z, p = proportions_ztest(tipped.to_numpy()[::-1], rides.to_numpy()[::-1])
        gap = "more than" if p < SIGNIFICANCE else "within what"
        test = f"two-proportion z-test: z = {z:.2f}, {p_value(p)}"
        sentence += f"The gap is {gap} chance would give ({test})."
    else:
        sentence += "A test needs both kinds of ride, and both tips and none."
    low, high = proportion_confint(tipped, rides, method="wilson")
    rows = [(k, f"{rides[k]:,}", f"{low[k]:.1%} to {high[k]:.1%}") for k in tips.index]
    return Finding(
        sentence,
        charts.ranking(rates, "share with a tip", ".1%", [BLUE, ORANGE]),
        Listing(("", "card trips", "95% interval"), rows),
        note="Card payments only: cash tips are not recorded.",
    )


def route_cards(details: TripDetails, labels: pd.Series) -> list[Card]:
    if details.routes.empty:
        return []
    if (clusters := cluster_routes(details.routes)) is None:
        return [card("Kinds of route", Finding("The routes are too few or too alike to cluster."))]
    findings = dict(
        _cluster(position, own, clusters, labels)
        for position, own in clusters.routes.groupby("cluster")
    )
    return [
        card("How many kinds of route?", _choice(clusters, details.route_sampling), wide=True),
        card("Kinds of route", findings, wide=True),
    ]


def _choice(clusters: Clusters, sampling: int) -> Finding:
    trials, count = clusters.trials, clusters.routes["cluster"].max()
    cost = f", {COSTS[clusters.cost]}" if clusters.cost else ""
    elbow, silhouette = (
        replace(charts.lines(trials[[name]], "clusters", name), caption=caption, height=240)
        for name, caption in (("inertia", "Elbow"), ("silhouette", "Silhouette"))
    )
    return Finding(
        f"{count} clusters have a silhouette of {trials['silhouette'][count]:.2f}. They are the "
        f"fewest within {NEAR_ENOUGH} of the best, {trials['silhouette'].max():.2f}.",
        elbow,
        silhouette,
        note=f"K-means on the busiest routes, weighted by trips: period, weekend, airport{cost}."
        + f" Counts are estimated from one trip in {sampling}." * (sampling > 1),
    )


def _cluster(
    position: int, own: pd.DataFrame, clusters: Clusters, labels: pd.Series
) -> tuple[str, Finding]:
    trips = own["trips"]
    ends = own[["origin", "destination"]].map(lambda zone: labels.get(zone, f"zone {zone}"))
    routes = trips.groupby(ends["origin"] + " → " + ends["destination"]).sum().nlargest(MOST_ROUTES)
    hours = pd.Series(np.sum(own["hours"].tolist(), axis=0))
    sentence = (
        f"Cluster {position} has {trips.sum():,} trips, "
        f"{percent(trips.sum() / clusters.routes['trips'].sum())} of those on the busiest routes, "
        f"and peaks at {HOURS[hours.idxmax()]}."
    )
    table = Listing(("route", "trips"), [(route, f"{count:,}") for route, count in routes.items()])
    figures = [
        replace(charts.columns(hours.to_frame("trips"), "hour of day", "trips"), caption="Hours")
    ]
    traits = _traits(own)
    if clusters.cost and len(priced := own.dropna(subset=clusters.cost)):
        word, cost = COSTS[clusters.cost], priced[clusters.cost].astype(float)
        mean = number(np.average(cost, weights=priced["trips"]))
        sentence += f" Mean {word}: {mean}."
        traits.append(f"{word} {mean}")
        counts, edges = np.histogram(cost, 20, weights=priced["trips"])
        spread = pd.DataFrame({"trips": counts}, (edges[:-1] + edges[1:]) / 2)
        chart = charts.columns(spread, f"mean {word} of the route", "trips")
        figures.append(replace(chart, caption=word.capitalize()))
    return f"{position}: {', '.join(traits)}", Finding(sentence, table, *figures)


def _traits(own: pd.DataFrame) -> list[str]:
    """What most of a cluster's trips have in common."""
    share = own["trips"] / own["trips"].sum()
    periods = share.groupby(own["period"]).sum()
    weekend, airport = share[own["weekend"]].sum(), share[own["airport"]].sum()
    return [
        periods.idxmax() if periods.max() > 0.6 else "mixed hours",
        "weekend" if weekend > 0.8 else "weekday" if weekend < 0.2 else "all week",
        *["airport"] * int(airport > 0.5),
    ]
