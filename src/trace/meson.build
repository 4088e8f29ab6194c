sources += files(
  'chrome.c',
  'clocks.c',
  'inspection.c',
  'rescue.c',
  'ring.c',
  'trace.c',
  'track.c',
  have_cuda ? 'nvtx.c' : 'nvtx_none.c',
)
