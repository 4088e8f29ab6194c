sources += files(
  'composite.c',
  'create.c',
  'direct_setup.c',
  'flag_rounds.c',
  'host_rounds.c',
  'partitions.c',
  'prequest.c',
  'request.c',
  'stream.c',
)
