"""What the workspace's form holds of the resource that is open."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest

from factories.definitions.resources import Kind, Resource
from factories.drafts.base import Draft


@dataclass(frozen=True)
class Editor:
    kind: Kind
    text: str
    opened_as: str = ""
    """Empty until it is first saved."""
    tag: str = ""
    is_saved: bool = False
    """Whether `text` is what the draft holds. If not, the browser keeps what was typed."""
    selection: str = ""
    followers: tuple[Resource, ...] = ()
    """The others that saving it has just changed, because of a rename."""

    @classmethod
    def on(cls, draft: Draft, resource: Resource) -> "Editor":
        return cls(resource.kind, draft.text(resource), resource.name, draft.tag(resource), True)

    @classmethod
    def posted(cls, request: HttpRequest) -> "Editor | None":
        form = request.POST
        if "kind" not in form:
            return None
        text = form.get("text", "").replace("\r\n", "\n")
        kind, opened_as = kind_named(form["kind"]), form.get("opened_as", "")
        return cls(kind, text, opened_as, form.get("tag", ""), selection=form.get("selection", ""))

    @classmethod
    def required(cls, request: HttpRequest) -> "Editor":
        if (editor := cls.posted(request)) is None:
            raise Http404
        return editor


def in_javascript_units(text: str) -> int:
    """Its length as a browser counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def kind_named(name: object) -> Kind:
    try:
        return Kind(str(name))
    except ValueError:
        raise Http404 from None
