"""What commands share: their flags, and how they print."""
