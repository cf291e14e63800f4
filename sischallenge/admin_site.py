"""The admin, which is open to organizers as well as staff."""

from typing import Any

from django.conf import settings
from django.contrib.admin import AdminSite
from django.contrib.admin.apps import AdminConfig
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse


class Site(AdminSite):
    site_header = f"{settings.SITE_NAME}: organizers"
    site_title = settings.SITE_NAME
    index_template = "admin/home.html"
    enable_nav_sidebar = False  # dashboards lead everywhere, and lists need the room
    index_title = "Organize"

    def has_permission(self, request: HttpRequest) -> bool:
        from sischallenge.challenges.domain.access.visibility import may_use_admin

        return may_use_admin(request.user)

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        from sischallenge.challenges.admin.confirming import asking_first

        return super().admin_view(asking_first(view), cacheable)

    def get_urls(self) -> list[Any]:
        """Without the redirect that would tell any organizer the address of another's draft."""
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        from sischallenge.challenges.domain.access.visibility import organized_by

        return super().index(request, {"challenges": organized_by(request.user)})

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Challenges first, and without allauth's own section."""
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        return [apps[label] for label in ("challenges", "accounts") if label in apps]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """The site's own sign-in is the only one, because it has rate limits."""
        from django.contrib.auth.views import redirect_to_login

        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("This part of the site is for organizers.")
        return redirect_to_login(request.GET.get("next", "/admin/"))


class Config(AdminConfig):
    default_site = "sischallenge.admin_site.Site"
