from django.contrib import admin
from django.urls import include, path

from sischallenge.api import api
from sischallenge.operations import monitoring

urlpatterns = [
    path("", include("sischallenge.challenges.urls")),
    path("accounts/", include("sischallenge.accounts.urls")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("healthz", monitoring.health),
    path("readyz", monitoring.readiness),
    path("metrics", monitoring.metrics),
]
handler404 = "sischallenge.serving.errors.not_found"
handler500 = "sischallenge.serving.errors.server_error"
