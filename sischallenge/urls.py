from django.contrib import admin
from django.urls import include, path

from sischallenge.api import api

urlpatterns = [
    path("", include("sischallenge.challenges.urls")),
    path("accounts/", include("sischallenge.accounts.urls")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
]
