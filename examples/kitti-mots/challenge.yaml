# The bundle to copy for a challenge on KITTI MOTS. labels/README.md says what to add.
slug: kitti-mots
title: Cars and pedestrians
summary: Segment and track every car and pedestrian that a car's camera sees.
description: |
  ## The task

  Upload a zip with one text file for each sequence, in the format of KITTI MOTS. Cars and
  pedestrians each have a leaderboard, and the leaderboard for all classes ranks by their mean HOTA.
protocol: mots
downloads:
  - {title: "The KITTI MOTS dataset (Voigtlaender et al., CVPR 2019)", url: "https://www.vision.rwth-aachen.de/page/mots"}
phases:
  - slug: test
    title: Test
    ground_truth: labels/val
    daily_limit: 5
