halo_sources = [files('cpu.c', 'domain.c', 'exchange.c', 'geometry.c', 'main.c', 'messages.c',
                      'options.c', 'reference.c')]
halo_dependencies = [partix_dep, dependency('openmp'), libm]
if have_cuda
  halo_sources += [files('gpu.c'), cuda_object.process('kernels.cu')]
  halo_dependencies += cudart
endif

halo_example = executable('halo', halo_sources, dependencies: halo_dependencies,
                          include_directories: '../../bench')
