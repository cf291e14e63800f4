# The challenge's reference method (Hamann et al., ECCV Workshops 2024).
enhance:
  reconstruct: {use: baseline.enhance.reconstruction.Reconstruct}
detect:
  yolo_frame: {use: baseline.detect.yolo.Yolo, model: yolov8m, confidence: 0.25}
  yolo_e2vid:
    {use: baseline.detect.yolo.Yolo, model: yolov8m, confidence: 0.25, view: events, weights: yolo_e2vid.pt}
segment:
  sam: {use: baseline.segment.sam.Sam, model: facebook/sam-vit-huge, best_of_three: true}
  mask_nms: {use: baseline.detect.suppression.Suppress, by: mask, iou: 0.1}
track:
  memory: {use: baseline.track.video_memory.MemorySort, max_age: 1, min_hits: 3, iou: 0.3}

small:
  yolo_frame: &nano
    {model: yolov8n, pretrained: false, size: 320, training_batch: 8, optimizer: AdamW,
     learning_rate: 0.003, flip_vertically: 0.5}
  yolo_e2vid: *nano
  sam: {model: facebook/sam2.1-hiera-tiny, size: 512, view: frames}
  memory: {model: facebook/sam2.1-hiera-tiny, size: 384}
