"""Whether Seawall is set up right, and whether it works on this warehouse at all."""
