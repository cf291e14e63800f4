# The fusion segmenter for a CPU, with Hungarian matching on IoU as its tracker.
base: mysterypeople --small
track:
  memory:
  sort: {use: baseline.track.mask_sort.MaskSort, max_age: 5, min_hits: 0, iou: 0.15}
refine:
  drop_short: {use: baseline.refine.gaps.DropShort, frames: 3}
  rejoin: {use: baseline.refine.merging.Rejoin}
  interpolate: {use: baseline.refine.gaps.Interpolate, longest: 3}
