"""What column names commonly mean. A name is only a hint: the values have to agree with it."""

import re
from collections.abc import Iterable


def _vocabulary(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


ID = _vocabulary(r"^id$ ^row.?(id|number|no)?$ ^index$ ^idx$ ^record.?id$")
TARGET = _vocabulary(
    r"targets? ^y$ counts? cnt demand trips rides rentals hires pickups sales sold orders volume "
    r"traffic load consumption passengers ridership visits bookings calls ^value$"
)
SERIES = _vocabulary(
    r"\w*id series station zone store shop item product sku site location region area borough "
    r"city country route line sensor meter name code"
)
HOLIDAY = _vocabulary(r"\w*holidays? hol feiertag festivo feriado f[eé]ri[eé]")
NOT_PUBLIC = _vocabulary(r"school\w* before after next previous prev eve until since")
WEATHER = _vocabulary(
    r"weather\w* a?temp temperature tmax tmin tavg feels hum humidity "
    r"wind(speed|dir\w*|gust|chill)? awnd gusts? "
    r"rain rainfall precip\w* prcp pcp snow\w* snwd clouds? cloudiness visibility vsb dew\w* "
    r"pressure slp sun sunshine solar radiation uv fog sky"
)
CALENDAR = _vocabulary(
    r"^(seasons?|quarter|month|mnth|year|yr|weekday|(is.)?weekend|day(.?of.?\w+)?)$"
)


def words(name: str) -> str:
    """`windSpeed_10m` gives `wind speed m`."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def suggests(name: str, vocabulary: re.Pattern[str]) -> bool:
    return bool(vocabulary.search(words(name)))


def listed(names: Iterable[str]) -> str:
    """Column names as a message shows them."""
    return ", ".join(f"'{name}'" for name in names)
