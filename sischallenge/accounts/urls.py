from django.urls import path

from sischallenge.accounts import addresses, views

urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("link/<int:user_id>/<token>/", views.login_link, name="login_link"),
    # These take the place of allauth's own pages.
    path("email/", addresses.EmailView.as_view()),
    path("confirm-email/", addresses.awaiting_confirmation),
    path("password/reset/", addresses.PasswordResetView.as_view()),
]
