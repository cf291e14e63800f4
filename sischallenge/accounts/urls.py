from django.urls import path

from sischallenge.accounts import views

urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("link/<int:user_id>/<token>/", views.login_link, name="login_link"),
]
