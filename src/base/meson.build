sources += files(
  'buffer.c',
  'error.c',
  'heap.c',
  'ranges.c',
  'reserve.c',
  'settings.c',
  'shm.c',
  'table.c',
  'thread.c',
)
