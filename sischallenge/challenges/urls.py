from django.urls import path

from sischallenge.challenges.views import pages, submissions

CHALLENGE = "challenges/<slug:challenge>/"
PHASE = CHALLENGE + "phases/<slug:phase>/"

urlpatterns = [
    path("", pages.home, name="home"),
    path(CHALLENGE, pages.overview, name="challenge"),
    path(CHALLENGE + "submissions/", submissions.history, name="submissions"),
    path(PHASE + "leaderboard/", pages.leaderboard, name="leaderboard"),
    path(PHASE + "submit/", submissions.upload, name="submit"),
    path("submissions/<int:submission>/", submissions.detail, name="submission"),
]
