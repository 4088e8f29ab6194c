config = configuration_data()
config.set_quoted('PARTIX_VERSION', meson.project_version())
config.set10('PARTIX_CUDA_SUPPORT', have_cuda)

public_includes = include_directories('.')
install_headers('partix.h', 'mpi-acx.h', 'mpipcl.h')
subdir('partix')
