sources += files(
  'completion.c',
  'devices.c',
  'enqueue.c',
  'memory.c',
  'partitions.c',
  'prequest.c',
  'request.c',
  'runtime.c',
  'startup.c',
)
