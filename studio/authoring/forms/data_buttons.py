"""The buttons that open Browse and Preview data."""

from factories.definitions.views import Dataset
from studio.authoring.forms.parts import Part

_NAMING_KEYS = (
    "container",
    "fileSystem",
    "bucketName",
    "folderPath",
    "fileName",
    "table",
    "tableName",
)


def preview_button(traits: set[str]) -> list[Part]:
    """For an activity's source. `traits` are its dataset's."""
    has_rows = traits and "Binary" not in traits
    return [Part("data_buttons", data={"previews": True})] if has_rows else []


def dataset_buttons(dataset: Dataset, traits: set[str]) -> Part:
    browses, note = bool(traits & {"files", "table"}), ""
    settings = dataset.type_properties
    if browses and isinstance(settings.value, dict | None):
        location = settings.get("location")
        holder = location if isinstance(location.value, dict) else settings
        if not any(holder.get(key).value for key in _NAMING_KEYS):
            note = f"No {'table' if 'table' in traits else 'file or folder'} is chosen yet."
    browses |= bool(traits & {"records", "rows"}) and not traits & {"WebTable", "SapBwCube"}
    data = {"browses": browses, "previews": "Binary" not in traits, "note": note}
    return Part("data_buttons", data=data)
