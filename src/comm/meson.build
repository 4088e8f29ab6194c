sources += files(
  'comm.c',
  'mpi_progress.c',
  'naming.c',
  'world.c',
)
