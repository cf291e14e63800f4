from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.accounts.models import User
from sischallenge.accounts.tokens import LoginLinks, create_token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Where you will use it, such as “cluster”.")


@login_required
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        request.session["new_token"] = create_token(request.user, form.cleaned_data["name"])
        return redirect("tokens")
    secret = request.session.pop("new_token", None)
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    return render(request, "accounts/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=token_id).delete()
    messages.success(request, "The token is revoked.")
    return redirect("tokens")


@require_GET
def login_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if not LoginLinks().check_token(user, token):
        raise PermissionDenied("This link was used already, or has expired.")
    login(request, user)
    return redirect("admin:index")
