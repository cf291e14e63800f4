slug: demo
title: Simulated Animal Tracking
summary: >-
  A demo challenge. Its sequences are simulated, and so are the entries that it starts with.
description: |
  ## The task

  Segment every animal in every frame, and keep its identity through the sequence. The four
  sequences are **simulated**: two to five ellipses wander over a floor and cross each other's
  paths. The first entries come from **simulated trackers**, which are the true paths with noise,
  misses and identity switches added. They went through the same queue as yours will.

  ## Try it

  1. Sign up, and open **Submit**.
  2. Upload `demo-submission.json`. The demo printed its path when it started.
  3. Watch it being scored, then find yourself on the leaderboard.

  Upload any other file to see how a rejection reads.

  ## Ranking

  Teams are ranked by HOTA, which weighs detection and association equally. MOTA and IDF1 are
  shown beside it. All three equal what TrackEval computes.
phases:
  - slug: test
    title: Test
    ground_truth: annotations.json
    daily_limit: 50
