from functools import partial
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from django.conf import settings
from django.http import HttpRequest

from sischallenge.accounts import mail


class ConfirmationStage(EmailVerificationStage):  # type: ignore[misc]
    def handle(self) -> tuple[Any, bool]:
        user = self.login.user
        if user and not user.email and not user.emailaddress_set.exists():
            return None, True  # the operator made this account, and it has nothing to confirm
        response, goes_on = super().handle()
        if response:
            mail.say_if_held_back(self.request)
        return response, goes_on


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        ours = {"allauth.account.stages.EmailVerificationStage": f"{__name__}.ConfirmationStage"}
        return [ours.get(stage, stage) for stage in super().get_login_stages()]

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """E-mails call the site by its name, and not by its host."""
        site = {"name": settings.SITE_NAME, "domain": settings.HOSTNAME}
        send = partial(super().send_mail, template_prefix, email, context | {"current_site": site})
        mail.attempt(self.request, email, send)

    def add_message(
        self,
        request: HttpRequest,
        level: int,
        message_template: Any = None,
        *rest: Any,
        **more: Any,
    ) -> None:
        claims_mail = message_template == "account/messages/email_confirmation_sent.txt"
        if not claims_mail or mail.was_sent(request):
            super().add_message(request, level, message_template, *rest, **more)
