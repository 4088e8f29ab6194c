sources += files(
  'direct_steps.c',
  'prequest.c',
  'request.c',
  'stream.c',
)
