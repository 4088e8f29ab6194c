scan_sources = [files('cpu.c', 'main.c', 'options.c', 'reference.c', 'scan.c') + example_sources]
if have_cuda
  scan_sources += [files('gpu.c'), cuda_object.process('kernels.cu')]
endif

scan_example = executable('scan', scan_sources, dependencies: example_dependencies,
                          include_directories: example_includes)
