"""Looking into linked services, and changing their files by hand, for the studio."""

from runner.browsing.listing import look_at_path
from runner.browsing.opening import browsable, opened, service_type_of, try_service

__all__ = ["browsable", "look_at_path", "opened", "service_type_of", "try_service"]
