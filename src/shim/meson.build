mpi_features = {
  'HAVE_GET_STATUS_ALL': cc.has_header_symbol('mpi.h', 'MPI_Request_get_status_all',
                                              dependencies: mpi),
  'HAVE_IS_COMPLETE': cc.has_header_symbol('mpi.h', 'MPIX_Request_is_complete', dependencies: mpi),
}
const_pready_list = cc.compiles('#include <mpi.h>\nint MPI_Pready_list(int, const int[], MPI_Request);',
                                dependencies: mpi, name: 'MPI_Pready_list with a const array')

mpi_feature_args = ['-DPREADY_LIST_CONST=' + (const_pready_list ? 'const' : '')]
foreach feature, present : mpi_features
  mpi_feature_args += '-D@0@=@1@'.format(feature, present.to_int())
endforeach

sources += files(
  'comm.c',
  'entry.c',
  'handles.c',
  'init.c',
  'memory.c',
  'mixed.c',
  'request.c',
  'wrapper.c',
)
if mpi_features['HAVE_GET_STATUS_ALL']
  sources += files('status.c')
endif

install_headers('../../include/partix-mpi.h')
