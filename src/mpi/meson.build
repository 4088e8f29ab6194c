mpi_features = {
  'HAVE_GET_STATUS_ALL': cc.has_header_symbol('mpi.h', 'MPI_Request_get_status_all',
                                              dependencies: mpi),
  'HAVE_IS_COMPLETE': cc.has_header_symbol('mpi.h', 'MPIX_Request_is_complete', dependencies: mpi),
}
const_pready_list = cc.compiles('#include <mpi.h>\nint MPI_Pready_list(int, const int[], MPI_Request);',
                                dependencies: mpi, name: 'MPI_Pready_list with a const array')

standard_args = ['-DPARTIX_WRAP_PMPI', '-DPREADY_LIST_CONST=' + (const_pready_list ? 'const' : ''),
                 '-fno-plt']
foreach feature, present : mpi_features
  standard_args += '-D@0@=@1@'.format(feature, present.to_int())
endforeach

# Under LD_PRELOAD the MPI library is searched before libpartix.so and hides its wrappers, so this
# library has them too.
standard_sources = files('../api/comm.c', '../api/init.c',
                         'handles.c', 'library.c', 'memory.c', 'mixed.c', 'request.c')
if mpi_features['HAVE_GET_STATUS_ALL']
  standard_sources += files('status.c')
endif

standard_map = meson.current_source_dir() / 'libpartix-mpi.map'
libpartix_mpi = shared_library(
  'partix-mpi', standard_sources, c_args: standard_args, include_directories: '..',
  dependencies: [partix_dep, threads], link_args: '-Wl,--version-script=' + standard_map,
  link_depends: standard_map, install_rpath: ':'.join(['$ORIGIN'] + stack_rpath),
  kwargs: shared_library_options)
partix_mpi_dep = declare_dependency(link_with: libpartix_mpi, dependencies: partix_dep)

install_headers('../../include/partix-mpi.h')
