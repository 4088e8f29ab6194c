sources += files(
  'direct_setup.c',
  'prequest.c',
  'request.c',
  'stream.c',
)
