sources += files(
  'engine.c',
  'liveness.c',
  'placement.c',
  'progress.c',
  'watch.c',
)
