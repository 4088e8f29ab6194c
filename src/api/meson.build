sources += files(
  'comm.c',
  'completion.c',
  'devices.c',
  'enqueue.c',
  'entry.c',
  'init.c',
  'memory.c',
  'partitions.c',
  'prequest.c',
  'request.c',
  'startup.c',
  'wrapper.c',
)
