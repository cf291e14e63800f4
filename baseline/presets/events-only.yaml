# Frames are needed only to train the reconstruction, which then stands in for them.
base: fusion-small
enhance:
  reconstruct: {use: baseline.enhance.recurrent.LearnedReconstruct}
detect:
  fusion: {view: events, weights: fusion_events.safetensors}
