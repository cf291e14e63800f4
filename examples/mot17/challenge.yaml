# The bundle to copy for a challenge on boxes. labels/README.md says what to add.
slug: mot17
title: Pedestrians
summary: Track every pedestrian with a box.
description: |
  ## The task

  Upload a zip with one text file for each sequence, in the format of MOTChallenge. Teams are ranked by HOTA.
protocol: mot # also for DanceTrack and SportsMOT; mot20 for MOT20
downloads:
  - {title: "The MOT17 dataset (Milan et al.)", url: "https://motchallenge.net/data/MOT17/"}
phases:
  - slug: test
    title: Test
    ground_truth: labels/train
    daily_limit: 5
