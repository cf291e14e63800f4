# `classic` finds and follows the animals, and a pretrained SAM 2.1 outlines them.
base: classic
segment:
  tails:
  sam: {use: baseline.segment.sam.Sam, model: facebook/sam2.1-hiera-tiny, view: frames}

small:
  sam: {size: 512}
