if not have_cuda
  subdir_done()
endif

executable('gpu-bench', 'bandwidth.c', 'latency.c', 'main.c', 'stencil.c', 'trigger.c',
           cuda_object.process('kernels.cu', extra_args: bench_cuda_args),
           dependencies: [partix_dep, bench_support, cudart])
executable('gpu-pinned', cuda_object.process('pinned.cu', extra_args: bench_cuda_args),
           dependencies: [partix_dep, bench_support, cudart], link_language: 'c')
