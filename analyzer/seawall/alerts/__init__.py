"""Telling people of events, through PagerDuty, Slack or a webhook."""
