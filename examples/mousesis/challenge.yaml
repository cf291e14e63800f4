# The bundle to copy for a challenge on MouseSIS. labels/README.md says what to add.
slug: mousesis
title: Mouse segmentation and tracking
summary: Segment and track every mouse, from an event camera alone or together with frames.
description: |
  ## The task

  Give each mouse a pixel mask in every frame in which it shows, and keep its identity through the
  whole sequence. Methods that use only events at test time have a division of their own.
protocol: standard
divisions:
  - {slug: events-and-frames, title: Events and frames}
  - {slug: events-only, title: Events only}
pages:
  - {slug: evaluation, title: Evaluation, file: pages/evaluation.md}
downloads:
  - {title: "The MouseSIS dataset (Hamann et al., ECCV Workshops 2024)", url: "https://github.com/tub-rip/MouseSIS"}
phases:
  - slug: development
    title: Development
    ground_truth: labels/val_annotations.json
    public_labels: true
    feedback: full
  # With hidden labels of your own, add a phase like this one:
  # - slug: test
  #   title: Test
  #   ground_truth: labels/test_annotations.json
  #   closes: 2030-05-23 23:59:59 AoE
  #   daily_limit: 5
  #   total_limit: 50
