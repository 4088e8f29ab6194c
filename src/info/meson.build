# It does not link the library, which would end it beside the wrong MPI before it could report.
partix_info = executable(
  'partix-info', 'gpus.c', 'main.c', 'output.c', gpu_sources,
  files('../base/arena.c', '../base/heap.c', '../base/mpi_library.c', '../base/segment.c',
        '../base/settings.c', '../base/shm.c', '../base/spelling.c'),
  include_directories: ['..', public_includes, gpu_includes],
  dependencies: [core_dependencies, gpu_dependencies],
  override_options: ['c_std=c11'], install: true, install_rpath: ':'.join(stack_rpath))
