# Second place in 2025: section 5.2 of the challenge's paper.
base: modelmixsort
enhance:
  clahe: {use: baseline.enhance.contrast.Clahe, clip_limit: 2.0, tiles: 8}
detect:
  yolo_frame: &large {model: yolo12x, epochs: 80, training_batch: 8, augment: true}
  yolo_e2vid: *large
segment:
  sam: {model: facebook/sam2.1-hiera-large, tuned: true, epochs: 40, learning_rate: 0.000005, accumulate: 4}

small:
  yolo_frame: {model: yolo12n}
  yolo_e2vid: {model: yolo12n}
  sam: {learning_rate: 0.0003, accumulate: 1}
