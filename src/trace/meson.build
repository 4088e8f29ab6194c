sources += files(
  'chrome.c',
  'clocks.c',
  'diagnostics.c',
  'postmortem.c',
  'ring.c',
  'trace.c',
  'track.c',
  have_cuda ? 'nvtx.c' : 'nvtx_none.c',
)
