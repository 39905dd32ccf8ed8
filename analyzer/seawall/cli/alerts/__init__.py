"""The commands that poll and send alerts, and the alerts' words."""
