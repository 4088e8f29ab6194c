if not is_variable('partix_dep')
  subdir_done()
endif

example_sources = files('common/arguments.c', 'common/example.c', 'common/placement.c')
example_includes = include_directories('.', '../bench')
example_dependencies = [partix_dep, dependency('openmp'), libm]
if have_cuda
  example_dependencies += cudart
endif

subdir('first')
subdir('halo')
subdir('scan')
