# Any camera that follows REP 117 and 118. Remap the nodes' topics, or copy this file and name them here.
topics: {}
grounding:
  depth_scale_sigma: 0.008
