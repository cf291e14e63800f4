"""The fusion segmenter of the challenge's third team: section 5.3 of its paper."""
