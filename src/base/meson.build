sources += files(
  'buffer.c',
  'error.c',
  'heap.c',
  'ranges.c',
  'settings.c',
  'shm.c',
  'thread.c',
)
