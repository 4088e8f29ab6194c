sources += files(
  'comm.c',
  'comm_naming.c',
  'mpi_progress.c',
  'world.c',
)
