"""Search spaces: their TOML files, parameters and starts."""
