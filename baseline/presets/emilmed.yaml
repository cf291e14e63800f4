# First place in 2025: section 5.1 of the challenge's paper.
enhance:
  equalize: {use: baseline.enhance.contrast.Equalize}
  reconstruct: {use: baseline.enhance.reconstruction.Reconstruct}
detect:
  yolo_frame: {use: baseline.detect.yolo.Yolo, model: yolov8m, optimizer: SGD}
  yolo_e2vid:
    {use: baseline.detect.yolo.Yolo, model: yolov8m, optimizer: SGD, view: events, weights: yolo_e2vid.pt}
  box_nms: {use: baseline.detect.suppression.Suppress, by: box, iou: 0.5}
segment:
  sam: {use: baseline.segment.sam.Sam, model: facebook/sam-vit-large, tuned: true, rank: 16}
  smooth: {use: baseline.segment.morphology.Smooth, dilations: 4, erosions: 3}
track:
  bytetrack:
    {use: baseline.track.bytetrack.ByteTrack, high: 0.6, low: 0.1, new: 0.7, match: 0.8, buffer: 60}
refine:
  merge: {use: baseline.refine.merging.Merge, min_gap: -15, max_gap: 15, iou: 0.1}
  interpolate: {use: baseline.refine.gaps.Interpolate}

small:
  yolo_frame: &nano
    {model: yolov8n, pretrained: false, size: 320, training_batch: 8, optimizer: AdamW,
     learning_rate: 0.003, flip_vertically: 0.5}
  yolo_e2vid: *nano
  sam: {model: facebook/sam2.1-hiera-tiny, size: 512, view: frames, learning_rate: 0.0003, accumulate: 1}
  # Briefly trained detectors are less sure and give rougher boxes, so masks decide more.
  box_nms: {iou: 0.75}
  smooth: {dilations: 3}
  mask_nms: {section: segment, use: baseline.detect.suppression.Suppress, by: mask, iou: 0.3}
  bytetrack: {high: 0.1, new: 0.4, match: 0.95, fuse_score: false, by: mask}
  interpolate: {longest: 3}
  rejoin: {section: refine, use: baseline.refine.merging.Rejoin}
