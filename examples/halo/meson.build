halo_common = files('domain.c', 'exchange.c', 'geometry.c', 'main.c', 'messages.c', 'options.c',
                    'reference.c') + example_sources
halo_sources = [halo_common + files('cpu.c')]
if have_cuda
  halo_sources += [files('gpu.c'), cuda_object.process('kernels.cu')]
endif

halo_example = executable('halo', halo_sources, dependencies: example_dependencies,
                          include_directories: example_includes)
