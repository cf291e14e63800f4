from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """E-mails call the site by its name, and not by its host."""
        site = {"name": settings.SITE_NAME, "domain": settings.HOSTNAME}
        super().send_mail(template_prefix, email, context | {"current_site": site})
