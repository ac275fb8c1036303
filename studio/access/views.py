from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from factories.database import locked, writing
from studio.access.owner import SignInTokens
from studio.frame.requests import signed_in


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    with writing():
        user = locked(User.objects.filter(pk=user_id, is_active=True)).first()
        if user and SignInTokens().check_token(user, token):
            login(request, user)
    if request.user.is_authenticated:
        return redirect("start")
    messages.error(request, "That link has been used or has expired. Each start prints a new one.")
    return redirect("sign-in")


def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("account")
    return render(request, "access/account.html", {"form": form})
