"""The configuration file: Kueue's `Configuration`, with kfleet's settings under `kfleet:`."""

from dispatcher.api.config.kueue import Configuration
from dispatcher.api.config.parse import ConfigurationError, parse_configuration

__all__ = ["Configuration", "ConfigurationError", "parse_configuration"]
