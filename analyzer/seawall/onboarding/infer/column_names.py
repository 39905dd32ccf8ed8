"""What the name of a column says about it."""

import re
from collections.abc import Iterable

_PEOPLE = (
    "(?:customer|user|person|people|contact|employee|staff|member|patient|student|client|owner|author|driver|"
    "buyer|seller|guest|passenger|recipient|sender|holder|cardholder|manager|agent|lead|candidate|applicant|"
    "subscriber|assignee|billing|shipping|account|rep|payer|payee|beneficiary|spouse)s?"
)
_PERSONAL = re.compile(
    r"\b(?:e ?mails?|mail|(?:tele|cell|mobile)?phones?|phonenumber|emailaddress|tel|mobile|msisdn|fax|ssn|"
    r"sin|nino|passport|iban|bic|cvv|cvc|pan|pin|dob|birth\w*|dateofbirth|born|age|gender|sex|ethnicity|"
    r"religion|race|nationality|diagnosis|salary|wage|income|address\w*|addr|street|zip|zipcode|"
    r"post(?:al)? ?code|lat|latitude|lon|lng|longitude|ip|ipv|ipaddress|imei|password|passwd|pwd|"
    r"secret|token|login|surname|(?:api|access|private) ?key|social security|"
    r"(?:national|tax) ?(?:id|number)|credit ?card|user agent|"
    r"(?:card|cc|account|routing|licen[cs]e) ?(?:number|num|no|plate)|"
    rf"(?:created|updated|modified) by$|^{_PEOPLE}$|"
    rf"(?:first|last|middle|full|given|family|maiden|nick|display|legal|fore|f|l|{_PEOPLE}) ?name)\b"
)
_THINGS = re.compile(
    r"\b(?:product|item|sku|store|shop|plan|event|campaign|categor(?:y|ie)|countr(?:y|ie)|region|"
    r"currenc(?:y|ie)|suppl(?:y|ie)|warehouse|tag|brand|channel|airline|airport)s?$"
)
_ARRIVAL = re.compile(
    r"\b(?:loaded|load|synced|ingested|ingestion|extracted|emitted|batched|received|inserted|imported)\b"
)
_WHEN = "(?: (?:at|on|ts|time|timestamp|date))?"
_EVENT_TIMES = (
    re.compile(rf"^(?:created?|creation|event|occurred|logged|recorded){_WHEN}$"),
    re.compile(r"^(?:timestamp|ts|time|(?:order|ordered|placed|sent|seen) (?:at|on|ts|time|date))$"),
    re.compile(rf"^(?:last )?(?:updated?|modified){_WHEN}$"),
)


def words(name: str) -> str:
    """`billingEmail2` and `BILLING_EMAIL_2` are both `billing email`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+", spaced.lower()))


def looks_personal(name: str, table_name: str) -> bool:
    text = words(name)
    if text == "name":
        return not _THINGS.search(words(table_name))
    return bool(_PERSONAL.search(text)) and not text.startswith(("is ", "has "))


def is_identifier(name: str) -> bool:
    return bool(re.search(r"\b(?:id|uuid|guid|key|pk|sk|sku|ref|number|no)$", words(name)))


def is_own_identifier(name: str, table_name: str) -> bool:
    """`id`, or `order_id` in `raw_orders`."""
    subject = re.fullmatch(r"(.*?) ?(?:id|uuid|guid|key|pk)", words(name))
    if subject is None or not subject[1]:
        return subject is not None
    return bool(re.search(rf"\b(?:{subject[1]}(?:e?s)?|{subject[1][:-1]}ies)$", words(table_name)))


def is_category(name: str) -> bool:
    return bool(re.search(r"\b(?:status|state|type|kind|code|tier|level|priority|flag)$", words(name)))


def is_about_time(name: str) -> bool:
    units = "at|ts|time|timestamp|date|epoch|year|quarter|month|week|day|hour|minute|created|updated"
    return bool(re.search(rf"\b(?:{units})$", words(name)))


def is_arrival_time(name: str) -> bool:
    return bool(_ARRIVAL.search(words(name)))


def load_time_candidates(names: Iterable[str]) -> list[str]:
    """The likeliest first. A time of update comes last, because it moves rows out of their day."""
    listed = list(names)
    ranked = (name for rule in (_ARRIVAL, *_EVENT_TIMES) for name in listed if rule.search(words(name)))
    return list(dict.fromkeys(ranked))
