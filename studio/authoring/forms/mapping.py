"""Copy's Mapping tab."""

from factories.definitions.views import Activity
from runner.copy.translator import Translator
from studio.authoring.forms.controls import Controls
from studio.authoring.forms.derived import derive
from studio.authoring.forms.parts import Part


def mapping_parts(controls: Controls, activity: Activity) -> list[Part]:
    return derive(controls, Translator, activity.type_properties.get("translator"))
