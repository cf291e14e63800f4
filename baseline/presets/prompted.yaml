# A pretrained SAM 2.1 follows each object from its first mask. Give those with --first-masks.
track:
  prompted: {use: baseline.track.prompted.Prompted}

small:
  prompted: {size: 512}
