from runner.monitoring.models.alerts import Alert, AlertRule, Channel, Delivery, Event, Fate
from runner.monitoring.models.figures import Tally, Total
from runner.monitoring.models.server import Duty, Process, Upkeep

__all__ = [
    "Alert",
    "AlertRule",
    "Channel",
    "Delivery",
    "Duty",
    "Event",
    "Fate",
    "Process",
    "Tally",
    "Total",
    "Upkeep",
]
