cmake_values = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'POINTER_SIZE': cc.sizeof('void *'),
  'SHARED': want_shared.to_int(),
  'STATIC': want_static.to_int(),
  'CUDA': have_cuda.to_int(),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  'MPI_NAME': get_option('mpi_abi') ? 'mpi_abi' : get_option('mpi'),
  'MPI_DEFINITIONS': get_option('mpi_abi') ? 'MPI_ABI;' : '',
  'MPI_LIBDIR': mpi.get_variable('libdir'),
  'MPI_INCLUDEDIR': mpi.get_variable('includedir'),
  'UCX_LIBDIR': ucx.get_variable('libdir'),
}
foreach name : ['partix-config.cmake', 'partix-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values,
                 install_dir: get_option('libdir') / 'cmake' / 'partix')
endforeach
