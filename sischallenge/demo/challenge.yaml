slug: demo
title: Simulated Animal Tracking
summary: >-
  A demo challenge. Its sequences are simulated, and so are the entries that it starts with.
description: |
  ## The task

  Segment every animal in every frame, and keep its identity through the sequence. The
  sequences are **simulated**: up to seven mice meet, cross and hide in a cage, in good and in low
  light. The first entries come from **simulated trackers**, which are the true masks with noise,
  misses and identity switches added. They went through the same queue as yours will.

  ## Try it

  1. Download **A sample submission**, under Downloads. It has tracks for both phases.
  2. Sign up, open **Submit**, and upload it to the Development phase.
  3. When it is scored, choose **See why**. That phase's labels are public, so you get every error,
     and a viewer that plays your masks over the pictures.
  4. Upload it to the Test phase too, whose labels are hidden, and find yourself on the leaderboard.

  Upload any other file to see how a rejection reads. For an entry of your own, download the
  **starter kit** and the recordings, and follow its README.

  ## Ranking

  Teams are ranked by HOTA, which weighs detection and association equally. MOTA and IDF1 are
  shown beside it. Methods that use only events have a division of their own.
divisions:
  - {slug: events-and-frames, title: Events and frames}
  - {slug: events-only, title: Events only}
downloads:
  - title: A sample submission
    file: demo-submission.json
  - title: Simulated recordings
    file: recordings.zip
phases:
  - slug: development
    title: Development
    ground_truth: val_annotations.json
    frames: frames
    public_labels: true
    feedback: full
  - slug: test
    title: Test
    ground_truth: test_annotations.json
    frames: frames
    daily_limit: 50
