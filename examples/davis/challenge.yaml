# The bundle to copy for a challenge in the style of DAVIS or MOSE. labels/README.md says what to add.
slug: davis
title: Follow the first mask
summary: Given the first mask of each object, segment it through the rest of the video.
description: |
  ## The task

  Download the first masks, and follow each object through its video. Upload a zip with a folder
  for each video, and in it a PNG of ids for each frame. Teams are ranked by J&F.
protocol: davis # or davis-unsupervised, under which no mask is given
downloads:
  - {title: "The DAVIS 2017 dataset (Pont-Tuset et al.)", url: "https://davischallenge.org"}
phases:
  - slug: test
    title: Test
    ground_truth: labels/val
    daily_limit: 5
