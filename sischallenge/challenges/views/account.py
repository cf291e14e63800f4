"""A person's own data."""

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from sischallenge.accounts.authentication import SignedInRequest
from sischallenge.challenges.domain.submissions import personal_data
from sischallenge.challenges.views.lookups import refusals_as_errors


class DeleteForm(forms.Form):
    username = forms.CharField(label="Type your username to confirm")


@login_required
def own_data(request: SignedInRequest) -> HttpResponse:
    form = DeleteForm(request.POST or None)
    if form.is_valid() and form.cleaned_data["username"] != request.user.username:
        form.add_error("username", "This is not your username.")
    if form.is_valid():
        with refusals_as_errors(form):
            personal_data.delete_account(request.user)
            logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("home")
    return render(request, "accounts/data.html", {"form": form})


@login_required
@never_cache
def export(request: SignedInRequest) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="my-data.json"'}
    return JsonResponse(
        personal_data.export(request.user), json_dumps_params={"indent": 2}, headers=headers
    )
