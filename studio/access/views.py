from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.database import locked, writing
from studio.access.links import SignInTokens
from studio.frame.requests import signed_in


def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    with writing():
        user = locked(User.objects.filter(pk=user_id, is_active=True)).first()
        if user and SignInTokens().check_token(user, token):
            # Mail and chat programs open the links that pass through them. The owner's does not.
            if request.method != "POST" and not (user.is_superuser and request.method == "GET"):
                return render(request, "access/welcome.html", {"invited": user})
            login(request, user, "django.contrib.auth.backends.ModelBackend")
    if request.user.is_authenticated:
        user = signed_in(request)
        # The owner gets a new link at each start. Anyone else needs a password for next time.
        return redirect("start" if user.is_superuser or user.has_usable_password() else "account")
    messages.error(request, "That link has been used or has expired. Ask for a new one.")
    return redirect("sign-in")


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    # With a password, they would still get in after the provider has shut them out.
    if hasattr(user, "identity"):
        messages.info(
            request, "You sign in through your organisation, so you have no password here."
        )
        return redirect("start")
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("start")
    return render(request, "access/account.html", {"form": form})
