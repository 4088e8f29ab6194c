sources += files(
  'active.c',
  'engine.c',
  'liveness.c',
  'placement.c',
  'thread.c',
)
