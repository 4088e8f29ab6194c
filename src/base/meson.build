sources += files(
  'buffer.c',
  'error.c',
  'heap.c',
  'mpi_library.c',
  'ranges.c',
  'reserve.c',
  'settings.c',
  'shm.c',
  'spelling.c',
  'table.c',
  'thread.c',
)
