"""Reading an Apprise URL, which is a secret, without letting any of it out."""

import logging
from functools import cache
from threading import Lock
from typing import Any

_LOADING = Lock()


def open_service(url: str) -> Any:
    """Apprise's plugin for it, or None. Raises `ImportError` without the extra."""
    with _LOADING:
        import apprise

        # Its log quotes URLs and answers.
        logging.getLogger("apprise").propagate = False
        asset = apprise.AppriseAsset(
            app_id="Seawall", app_desc="Seawall", app_url="", image_url_mask="", image_url_logo=""
        )
        try:
            return apprise.Apprise.instantiate(url, asset=asset)
        except Exception:
            return None


@cache
def apprise_obstacle(variable: str, url: str) -> str | None:
    if url.lower().startswith("pagerduty://"):
        return (
            f"{variable} leads to PagerDuty, where Apprise cannot end a page. Use a channel of type pagerduty"
        )
    try:
        service = open_service(url)
    except ImportError:
        from seawall.core.requirements import how_to_install

        return f"Apprise is not installed. {how_to_install('apprise')}"
    return None if service else f"{variable} is no URL that Apprise knows. Set it to one service's URL"
