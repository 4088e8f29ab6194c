if not have_cuda
  mpi_tests += {'name': 'gpu-cases', 'cuda_sources': files('kernels.cu')}
  subdir_done()
endif

gpu_cases = executable('gpu-cases', 'buffer.c', 'copies.c', 'deadlock.c', 'endpoint.c', 'loops.c',
                       'main.c', 'misuse.c', 'pair.c', 'routes.c', 'runner.c', 'transfers.c',
                       cuda_object.process('kernels.cu',
                                           extra_args: '-I' + meson.current_source_dir() / '..'),
                       dependencies: [test_support['mpix'], cudart])

# Tests that run in parallel take turns on the GPU, hence the patience and the time-out.
gpu_test = {'command': gpu_cases, 'args': ['--patience', '60'], 'routes': ['auto', 'tcp'],
            'timeout': 900}
mpi_tests += gpu_test + {'name': 'gpu-direct', 'ranks': [1, 2]}
mpi_tests += gpu_test + {'name': 'gpu-staged', 'ranks': [1, 2], 'routes': ['auto'],
                         'env': {'PARTIX_GPU_DIRECT': 'off'}}
mpi_tests += gpu_test + {'name': 'gpu-cpu-peer', 'args': gpu_test['args'] + '--cpu-peer'}
mpi_tests += {'name': 'gpu-several', 'cuda_sources': files('several.cu'), 'ranks': [1, 2],
              'timeout': 300}
