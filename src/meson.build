sources = files(
  'api/comm.c', 'api/completion.c', 'api/init.c', 'api/memory.c', 'api/partitions.c',
  'api/prequest.c', 'api/request.c', 'api/startup.c', 'api/wrapper.c',

  'core/comm.c', 'core/comm_naming.c', 'core/copier.c', 'core/datatype.c',
  'core/datatype_contents.c', 'core/datatype_shape.c', 'core/device.c', 'core/direct.c',
  'core/engine.c', 'core/match.c', 'core/pairing.c', 'core/placement.c', 'core/prequest.c',
  'core/progress.c', 'core/request.c', 'core/runtime.c', 'core/stream.c', 'core/trigger.c',
  'core/delivery.c', 'core/relay.c', 'core/watch.c',

  'route/choose.c', 'route/copy.c', 'route/link.c', 'route/network.c', 'route/staged.c',
  'route/wire.c',

  'base/buffer.c', 'base/error.c', 'base/heap.c', 'base/ranges.c', 'base/settings.c', 'base/shm.c',
  'base/thread.c',
)

# A round crosses several files, so they are optimised together.
libpartix = shared_library(
  'partix', sources, gpu_sources,
  include_directories: [public_includes, gpu_includes],
  dependencies: [mpi, ucx, threads, dl, gpu_dependencies],
  c_args: ['-flto=auto', '-fno-plt'], link_args: ['-flto=auto'],
  gnu_symbol_visibility: 'hidden', version: meson.project_version(), install: true)

partix_dep = declare_dependency(link_with: libpartix, include_directories: public_includes,
                                dependencies: mpi)

import('pkgconfig').generate(
  name: 'partix', description: 'MPI-4 partitioned communication for CPU threads and CUDA kernels',
  libraries: ['-L${libdir}', '-lpartix'], requires: get_option('mpi'))

subdir('mpi')
