"""`seawall contract lint`: faults in contracts and registry entries, found without a warehouse."""
