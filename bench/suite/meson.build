suite_sources = [files('calls.c', 'channel.c', 'costs.c', 'early.c', 'harness.c', 'job.c', 'main.c',
                       'options.c', 'pattern.c', 'payload.c', 'quantity.c', 'report.c', 'rounds.c',
                       'stage.c')]
suite_dependencies = [want_shared ? partix_mpi_dep : dependency('partix-mpi'), bench_support,
                      dependency('openmp')]
if have_cuda
  suite_sources += cuda_object.process('gpu.cu')
  suite_dependencies += cudart
else
  suite_sources += files('gpu_none.c')
endif

partix_bench = executable('partix-bench', suite_sources, dependencies: suite_dependencies,
                          include_directories: '../../src', install: true,
                          install_rpath: ':'.join(['$ORIGIN/..' / get_option('libdir')] +
                                                  stack_rpath))
