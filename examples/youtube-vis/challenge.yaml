# The bundle to copy for a challenge that is scored as YouTube-VIS and OVIS are.
# labels/README.md says what to add.
slug: youtube-vis
title: Video instance segmentation
summary: Find, classify, segment and track every object in short videos.
description: |
  ## The task

  Give each object one track of masks, a class, and a score that says how sure you are. Teams are
  ranked by video AP. To get the same figures on labels of your own:

      python -m evaluator instances.json results.json --protocol youtube-vis
protocol: youtube-vis
phases:
  - slug: test
    title: Test
    ground_truth: labels/instances.json
    daily_limit: 5
