"""Setting Quire up and checking it: what `quire config` and `quire doctor` work out."""
