"""What column names commonly mean. A name is only a hint: the values have to agree with it."""

import re
from collections.abc import Iterable, Sequence


def _vocabulary(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


ID = _vocabulary(r"^id$ ^row.?(id|number|no)?$ ^index$ ^idx$ ^record.?id$")
TARGET = _vocabulary(
    r"targets? ^y$ counts? demand trips rides rentals hires pickups sales sold orders volume "
    r"traffic load consumption passengers ridership visits bookings calls ^value$"
)
SERIES = _vocabulary(
    r"\w*id series station zone store shop item product sku site location region area borough "
    r"city country route line sensor meter name code outlet branch warehouse dept department"
)
PLACE_OR_PRODUCT = _vocabulary(
    r"series station zone store shop outlet branch warehouse item product sku dept department "
    r"site location region borough city country route sensor meter"
)
PLACE = _vocabulary(
    r"station zone store shop outlet branch warehouse site location area borough city town county "
    r"district state province region"
)
EVERYWHERE = _vocabulary(r"^(all|any|everywhere|national|nationwide)$")
NUMBERING = _vocabulary(r"id no nr nbr num number code key")
COUNTRY = _vocabulary(r"country\w* nation land pays pa[ií]s")
REGION = _vocabulary(r"state province region canton bundesland territory prefecture")
ANYWHERE = _vocabulary(
    r"country\w* nation land pays pa[ií]s state region territory area zone market location place "
    r"site geo\w* entity subsidiary store shop warehouse ^name$ ^(series|unique|item)?.?id$ series"
)
OUTCOME = _vocabulary(
    r"counts? demand trips rides sales sold orders traffic visits visitors bookings calls "
    r"customers transactions revenue turnover footfall returns actuals? profit"
)
WEIGHT = _vocabulary(r"weights? ^w$")
PLANNED = _vocabulary(r"forecast\w* plan\w* budget\w* expected scheduled prev\w* last lag")
SCHEDULED = _vocabulary(
    r"\w*holidays? calendar events? promo\w* offers? campaigns? discounts? deals? ads? advert\w* "
    r"markdowns? prices? closures? closed schedul\w* plan\w* festivals? games? matches fixtures?"
)
SUMMARY = _vocabulary(r"totals? sum average avg mean ytd")  # of a wide row: it holds the answers
STARTING = _vocabulary(r"start\w* begin\w* from since effective")
ENDING = _vocabulary(r"ends? ended (week)?ending until ^(valid.|date.)?to(.date)?$ finish\w*")
HOLIDAY = _vocabulary(r"\w*holidays? hol feiertag festivo feriado f[eé]ri[eé]")
NOT_PUBLIC = _vocabulary(r"school\w* before after next previous prev eve until since")
WEATHER = _vocabulary(
    r"weather\w* \w*temp \w*temperature tmax tmin tavg feels hum humidity "
    r"wind(speed|dir\w*|gust|chill)? awnd gusts? "
    r"rain rainfall precip\w* prcp snow\w* snwd clouds? cloudiness visibility dew\w* "
    r"pressure slp sun sunshine solar radiation uv fog sky"
)
TIMELY = _vocabulary(r"\w*(date|time|period|step|hour|day|week|month|quarter|year)\w* ^(t|ds?)$")
CALENDAR = _vocabulary(r"^(seasons?|quarter|month|year|weekday|(is.)?weekend|day(.?of.?\w+)?)$")
# Headers are often shortened by leaving out the vowels.
_SHORTENED = "year quarter month week hour count demand sales orders product store forecast"
_IN_FULL = {word[0] + re.sub("[aeiou]", "", word[1:]): word for word in _SHORTENED.split()}


def words(name: str) -> str:
    """`windSpeed_10m` gives `wind speed m`, and `SLS_WK` gives `sales week`."""
    found = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return " ".join(_IN_FULL.get(word, word) for word in found)


def suggests(name: str, vocabulary: re.Pattern[str]) -> bool:
    return bool(vocabulary.search(words(name)))


def listed(names: Iterable[str]) -> str:
    """Column names as a message shows them."""
    return ", ".join(f"'{name}'" for name in names)


def some_of(names: Sequence[str], most: int, between: str = ", ") -> str:
    return between.join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
