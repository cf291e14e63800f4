# No weights and no PyTorch. For events alone: --without background
enhance:
  background: {use: baseline.enhance.darkness.Background}
  activity: {use: baseline.enhance.darkness.EventActivity}
detect:
  blobs: {use: baseline.detect.blobs.Blobs}
segment:
  split: {use: baseline.segment.splitting.Split}
  tails: {use: baseline.segment.tails.Tails}
track:
  bytetrack: {use: baseline.track.bytetrack.ByteTrack, match: 0.9}
refine:
  merge: {use: baseline.refine.merging.Merge, idle: true}
  drop_short: {use: baseline.refine.gaps.DropShort, idle: true}
  rejoin: {use: baseline.refine.merging.Rejoin, idle: true}
  identities: {use: baseline.refine.identities.Identities}
  interpolate: {use: baseline.refine.gaps.Interpolate, longest: 3, idle: true}
