sources = []
subdir('api')
subdir('enqueue')
subdir('core')
subdir('route')
subdir('inspect')
subdir('base')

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
