"""Pages that confirm and change a person's e-mail address, or send a reset link to it."""

from typing import Any

from allauth.account import views
from allauth.account.adapter import get_adapter
from allauth.account.forms import AddEmailForm
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage, LoginStageController
from allauth.account.utils import filter_users_by_email, perform_login
from allauth.core import ratelimit
from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from sischallenge.accounts import mail
from sischallenge.accounts.models import User


@transaction.atomic
def change_address(user: User, email: str) -> None:
    """A confirmed address stays until the new one is confirmed, where that is possible."""
    addresses = EmailAddress.objects.filter(user=user)
    replaced = addresses.filter(verified=False) if settings.HAS_MAIL_SERVER else addresses
    replaced.exclude(email=email).delete()
    address, _ = addresses.get_or_create(user=user, email=email)
    if not addresses.filter(verified=True).exists():
        address.set_as_primary()


class ChangeForm(AddEmailForm):  # type: ignore[misc]
    email = forms.EmailField(label="Change to", max_length=254)

    def clean_email(self) -> str:
        email: str = super().clean_email()
        # No link can settle whose address it is. Sign-up refuses it in the same words.
        if not settings.HAS_MAIL_SERVER and filter_users_by_email(email):
            raise get_adapter().validation_error("email_taken")
        return email

    def save(self, request: HttpRequest) -> Any:
        email = self.cleaned_data["email"]
        if not settings.HAS_MAIL_SERVER:
            change_address(self.user, email)
            messages.success(request, f"Your address is now {email}.")
            return EmailAddress.objects.get_for_user(self.user, email)
        address = super().save(request)
        change_address(self.user, email)
        mail.say_if_held_back(request)
        return address


class EmailView(views.EmailView):  # type: ignore[misc]
    form_class = ChangeForm

    def post(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        response = super().post(request, *arguments, **options)
        if "action_send" in request.POST:
            mail.say_if_held_back(request)
        return response


class PasswordResetView(views.PasswordResetView):  # type: ignore[misc]
    def get_success_url(self) -> Any:
        """An unknown address gets an e-mail too, so this tells nothing about accounts."""
        return super().get_success_url() if mail.was_sent(self.request) else self.request.path


class ResendForm(forms.Form):
    email = forms.EmailField(max_length=254, help_text="Correct it here if it is wrong.")


@never_cache
def awaiting_confirmation(request: HttpRequest) -> HttpResponse:
    """For someone who has just given the right password, and has no confirmed address."""
    stage = LoginStageController.enter(request, EmailVerificationStage.key)
    # A sign-up with a taken address has no user, and must look like any other.
    user = stage and stage.login.user
    if not stage or (request.method == "POST" and not user):
        if request.method == "POST":
            messages.error(request, "Nothing was changed or sent. Sign in first.")
        return redirect("account_login")
    initial = {"email": stage.login.email or user.email}
    form = ResendForm(request.POST or None, initial=initial)
    if not form.is_valid():
        return render(request, "account/verification_sent.html", {"form": form})
    response: HttpResponse | None = ratelimit.consume_or_429(
        request, action="manage_email", user=user
    )
    if response is None:
        email = form.cleaned_data["email"].lower()
        change_address(user, email)
        response = perform_login(request, user, email=email, redirect_url=stage.login.redirect_url)
    return response
