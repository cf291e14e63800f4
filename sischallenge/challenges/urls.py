from django.urls import path

from sischallenge.challenges.views import (
    account,
    diagnoses,
    fact_sheets,
    files,
    leaderboards,
    pages,
    submissions,
    teams,
)

CHALLENGE = "challenges/<slug:challenge>/"
PHASE = CHALLENGE + "phases/<slug:phase>/"
SUBMISSION = "submissions/<int:submission>/"
VIEWER = SUBMISSION + "diagnosis/<int:number>/"

urlpatterns = [
    path("", pages.home, name="home"),
    path("accounts/data/", account.own_data, name="own_data"),
    path("accounts/data.json", account.export, name="export_data"),
    path(CHALLENGE, pages.overview, name="challenge"),
    path(CHALLENGE + "news/", pages.news, name="news"),
    path(CHALLENGE + "terms/", pages.terms, name="terms"),
    path(CHALLENGE + "pages/<slug:page>/", pages.page, name="page"),
    path(CHALLENGE + "downloads/<int:download>/", files.download, name="download"),
    path(CHALLENGE + "starter-kit.zip", files.kit, name="starter_kit"),
    path(CHALLENGE + "team/", teams.team, name="team"),
    path(CHALLENGE + "team/fact-sheet/", fact_sheets.of_team, name="team_sheet"),
    path(CHALLENGE + "team/rename/", teams.rename, name="rename_team"),
    path(CHALLENGE + "team/leave/", teams.leave, name="leave"),
    path(CHALLENGE + "team/new-link/", teams.renew_invitation, name="renew_invitation"),
    path(CHALLENGE + "join/<invitation>/", teams.join, name="join"),
    path(CHALLENGE + "submissions/", submissions.history, name="submissions"),
    path(PHASE + "leaderboard/", leaderboards.leaderboard, name="leaderboard"),
    path(PHASE + "leaderboard/entries/<key>/", leaderboards.entry, name="entry"),
    path(PHASE + "leaderboard/<slug:name>.svg", leaderboards.chart, name="chart"),
    path(PHASE + "results/", leaderboards.results, name="results"),
    path(PHASE + "results.tex", leaderboards.results, {"latex": True}, name="results_file"),
    path(PHASE + "leaderboard.<slug:suffix>", files.leaderboard, name="leaderboard_file"),
    path(PHASE + "sequences.csv", files.sequences, name="sequences_file"),
    path(PHASE + "labels/", files.labels, name="labels"),
    path(PHASE + "first-masks.zip", files.first_masks, name="first_masks"),
    path(PHASE + "submit/", submissions.upload, name="submit"),
    path(SUBMISSION, submissions.detail, name="submission"),
    path(SUBMISSION + "diagnosis/", diagnoses.diagnosis, name="diagnosis"),
    path(
        SUBMISSION + "diagnosis.html", diagnoses.diagnosis, {"as_file": True}, name="diagnosis_file"
    ),
    path(VIEWER + "masks", diagnoses.viewer_data, {"masks": True}, name="viewer_masks"),
    path(VIEWER + "pictures", diagnoses.viewer_data, {"masks": False}, name="viewer_pictures"),
    path("answers/<int:answer>/", files.answer, name="answer_file"),
    path(SUBMISSION + "fact-sheet/", fact_sheets.of_submission, name="submission_sheet"),
    path(SUBMISSION + "edit/", submissions.edit, name="edit_submission"),
    path(SUBMISSION + "enter/", submissions.enter_checked, name="enter_checked"),
    path(SUBMISSION + "choose/", submissions.choose, name="choose"),
    path(SUBMISSION + "file/", files.upload, name="submission_file"),
]
