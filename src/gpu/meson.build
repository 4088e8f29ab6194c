sources += files(
  'device.c',
  'direct.c',
  'imports.c',
  'worker.c',
)
