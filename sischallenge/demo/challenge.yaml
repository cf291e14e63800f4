slug: demo
title: Simulated Animal Tracking
summary: >-
  A demo challenge. Its sequences are simulated, and so are the entries that it starts with.
description: |
  ## The task

  Segment every animal in every frame, and keep its identity through the sequence. The four
  sequences are **simulated**: up to seven mice meet, cross and hide in a cage, in good and in low
  light. The first entries come from **simulated trackers**, which are the true masks with noise,
  misses and identity switches added. They went through the same queue as yours will.

  ## Try it

  1. Sign up, and open **Submit**.
  2. Upload `demo-submission.json`. The demo printed its path when it started.
  3. Watch it being scored, then find yourself on the leaderboard.

  Upload any other file to see how a rejection reads. For an entry of your own, download the
  **starter kit** and the recordings, and follow its README.

  ## Ranking

  Teams are ranked by HOTA, which weighs detection and association equally. MOTA and IDF1 are
  shown beside it. All three equal what TrackEval computes.
downloads:
  - title: Simulated recordings
    file: recordings.zip
phases:
  - slug: test
    title: Test
    ground_truth: test_annotations.json
    frames: frames
    daily_limit: 50
