# Third place in 2025: section 5.3 of the challenge's paper.
detect:
  fusion: {use: baseline.fusion.segmenter.Fusion}
  mask_nms: {use: baseline.detect.suppression.Suppress, by: mask, iou: 0.5}
track:
  memory: {use: baseline.track.video_memory.MemorySort, max_age: 1, min_hits: 3, iou: 0.5}

small:
  fusion:
    {backbone: resnet18.a1_in1k, levels: 4, channels: 64, layers: 1, queries: 12, width: 320,
     crop: 96, steps: 3000, learning_rate: 0.002}
  memory: {model: facebook/sam2.1-hiera-tiny, size: 384}
