# The 2025 challenge as it was run, with its toolkit's faults: perfect masks score below 100.
# For a new challenge, copy examples/mousesis instead.
slug: sis-2025
title: Spatio-temporal Instance Segmentation
summary: Segment and track every mouse, from an event camera alone or together with frames.
description: |
  ## The task

  Several mice share an arena, under light that is often uneven. They run, huddle and hide each
  other. For each mouse, give a pixel mask in every frame in which it shows, and keep its identity
  from the first frame to the last.

  ## Divisions

  - **Events and frames**: a method may use both cameras.
  - **Events only**: at test time, a method may use only the events.

  Each division has its own ranks and its own submission limits.
protocol: mousesis-2025
divisions:
  - {slug: events-and-frames, title: Events and frames}
  - {slug: events-only, title: Events only}
pages:
  - {slug: data, title: Data, file: pages/data.md}
  - {slug: evaluation, title: Evaluation, file: pages/evaluation.md}
downloads:
  - {title: The MouseSIS dataset, url: "https://github.com/tub-rip/MouseSIS"}
phases:
  - slug: development
    title: Development
    ground_truth: labels/val_annotations.json
    public_labels: true
    feedback: full
  - slug: test
    title: Test
    ground_truth: labels/test_annotations.json
    sequences: [10, 16, 22, 26, 28, 32]
    daily_limit: 5
    total_limit: 50
    published:
      - name: emilmed
        hota: 0.62
        mota: 0.72
        idf1: 0.83
        citation: &table-1 "Hamann et al., SIS-Challenge, CVPR 2025 Event-based Vision Workshop, Table 1"
      - {name: enidx, hota: 0.57, mota: 0.69, idf1: 0.75, citation: *table-1}
      - {name: mysterypeople, hota: 0.54, mota: 0.59, idf1: 0.67, citation: *table-1}
      - {name: shlee, hota: 0.54, mota: 0.61, idf1: 0.68, citation: *table-1}
      - {name: vivien, hota: 0.54, mota: 0.54, idf1: 0.67, citation: *table-1}
      - {name: ModelMixSort (baseline), hota: 0.43, mota: 0.45, idf1: 0.50, citation: *table-1}
