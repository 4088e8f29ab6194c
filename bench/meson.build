# C programs depend on bench_support and include "support/measure.h". CUDA sources also need
# cuda_object.process('x.cu', extra_args: bench_cuda_args).
bench_support = declare_dependency(include_directories: '.', dependencies: libm)
bench_cuda_args = ['-I' + meson.current_source_dir()]

if not is_variable('partix_dep')
  subdir_done()
endif

subdir('suite')
subdir('gpu')
subdir('faces')
subdir('standard')
