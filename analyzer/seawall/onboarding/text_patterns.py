"""Patterns for whole text values. None has a backslash or a quote, so all warehouses read them alike."""

_DATE = "[0-9]{4}-[01][0-9]-[0-3][0-9]"
_LOCAL_DATE = "[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{4}|[0-9]{4}/[0-9]{1,2}/[0-9]{1,2}"
_CLOCK = "[ T][0-9]{1,2}:[0-9]{2}[0-9:.,]* ?(Z|UTC|[AP]M|[+-][0-9:]{2,5})?"

FORMATS = {
    "iso_timestamp": _DATE + _CLOCK,
    "iso_date": _DATE,
    "local_date": f"({_LOCAL_DATE})({_CLOCK})?",
    "epoch_seconds": "[12][0-9]{9}",
    "epoch_millis": "[12][0-9]{12}",
    "integer": "[+-]?[0-9]+",
    "decimal": "[+-]?[0-9]*[.][0-9]+([eE][+-]?[0-9]+)?",
    "boolean": "true|false|True|False|TRUE|FALSE",
    "uuid": "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "json": "[{].*[}]|[{[].*[]]",
    "blank": " *",
}
"""Only the epochs overlap with another: each is also an integer."""
EPOCHS = ("epoch_seconds", "epoch_millis")
DATES = ("iso_timestamp", "iso_date", "local_date")

PERSONAL = "|".join(
    (
        ".*[^ @]@[^ @.]+[.][^ @0-9].*",  # e-mail address
        "(.*[^0-9])?[+][1-9][0-9 ()-]{7,18}[0-9]([^0-9].*)?",  # international phone number
        "(.*[^0-9a-zA-Z-])?(1[ .-])?([(][0-9]{3}[)] ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}([^0-9a-fA-F-].*)?",
        "[(]?0[1-9][0-9]{0,3}[)]?[ /-]?[0-9]{3,4}[ -]?[0-9]{4}|0[1-9]([ .][0-9]{2}){4}|[0-9]{3}-[0-9]{4}",
        "[2-9][0-9]{9}",  # North American phone number without separators
        "[0-9]{3}-[0-9]{2}-[0-9]{4}",  # US social security number
        "[3-6][0-9]{3}([ -]?[0-9]{4}){2}[ -]?[0-9]{3,4}",  # payment card
        "[A-Z]{2}[0-9]{2}( ?[A-Z0-9]{4}){3,7}( ?[A-Z0-9]{1,3})?",  # IBAN
        "[0-9]{1,3}([.][0-9]{1,3}){3}|([0-9a-fA-F]{0,4}:){3,7}[0-9a-fA-F]{1,4}",  # IP address
    )
)
