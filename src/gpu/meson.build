sources += files(
  'copier.c',
  'device.c',
  'direct.c',
  'imports.c',
)
