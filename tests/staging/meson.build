# The GPU tests and the halo example on an emulator for CUDA; see emulator.h. These are host tests,
# and say nothing about a GPU.
if not have_cuda
  mpi_tests += {'name': 'staging-cases', 'cuda_sources': []}
  subdir_done()
endif

# The programs keep their compiled C, and get their kernels and their CUDA from the emulator.
staging_kernels = {}
foreach name, home : {'cases': '../gpu', 'halo': '../../examples/halo'}
  staging_kernels += {
    name: static_library(name + '-kernels', as_cpp.process(home / 'kernels.cu'),
                         include_directories: [home, '..'], dependencies: dialect,
                         override_options: dialect_options),
  }
endforeach

gpu_harness = declare_dependency(link_with: staging_kernels['cases'],
                                 dependencies: [test_support['mpix'], emulator])
gpu_objects = gpu_cases.extract_objects('buffer.c', 'endpoint.c', 'pair.c', 'runner.c')
staging_cases = executable(
  'staging-cases', dependencies: gpu_harness,
  objects: [gpu_objects, gpu_cases.extract_objects('copies.c', 'deadlock.c', 'loops.c', 'main.c',
                                                   'misuse.c', 'routes.c', 'transfers.c')])
staging_lives = executable('staging-lives', 'lives.c', objects: gpu_objects,
                           dependencies: gpu_harness)
staging_halo = executable('staging-halo', link_with: staging_kernels['halo'],
                          objects: halo_example.extract_objects(halo_sources[0], 'gpu.c'),
                          dependencies: [partix_dep, dependency('openmp'), libm, emulator])

# A UCX with CUDA support would take the emulator for a driver.
staging_env = {'UCX_MODULES': '^cuda'}
staged_env = staging_env + {'PARTIX_GPU_DIRECT': 'off'}
staging_test = {'env': staging_env, 'timeout': 300}
patient = ['--patience', '60']

# Each kind of pair runs the cases that tell most about it. Any other selection works by hand.
own_cases = ['thread/', 'shared/6144B', 'types-block/', 'stream/393216B,device:enqueue',
             'graph/6144B,device:enqueue', 'persistent/384B', 'async/6144B', 'managed/6144B']
core_cases = ['block/', 'host/', 'leader/', 'enqueue', 'counts/1683B', 'late/', 'partial/',
              'unpolled/', 'serial/', 'misuse', 'persistent/393216B', 'prepare/', 'memcpy/']
cases = staging_test + {'command': staging_cases}
mpi_tests += cases + {'name': 'staging-self', 'ranks': 1,
                      'args': patient + core_cases + own_cases + 'alone/'}
mpi_tests += cases + {'name': 'staging-ipc', 'args': patient}
mpi_tests += cases + {'name': 'staging-indirect', 'ranks': 1, 'args': patient + core_cases,
                      'env': staged_env}
mpi_tests += cases + {'name': 'staging-network', 'routes': ['tcp'], 'args': patient + core_cases}
mpi_tests += cases + {'name': 'staging-cpu-peer',
                      'args': patient + ['--cpu-peer', 'deadlock', 'misuse', 'serial/', 'idle/']}

# Two GPUs: with atomics the pairs go direct, and without them they stay on staging.
foreach peers : ['atomics', 'access']
  mpi_tests += cases + {'name': 'staging-peers-' + peers, 'args': patient + core_cases,
                        'env': staging_env + {'EMULATOR_GPUS': 'ab', 'EMULATOR_PEERS': peers}}
endforeach

mpi_tests += staging_test + {
  'name': 'staging-driver-use', 'ranks': [1, 2], 'args': patient,
  'command': executable('staging-driver-use', 'driver_use.c', objects: gpu_objects,
                        dependencies: gpu_harness),
}

several_kernels = static_library('several-kernels', as_cpp.process('../gpu/several.cu'),
                                 include_directories: ['../gpu', '..'], dependencies: dialect,
                                 override_options: dialect_options)
several = staging_test + {
  'command': executable('staging-several', link_whole: several_kernels, link_language: 'cpp',
                        dependencies: [test_support['mpix'], emulator]),
}
mpi_tests += several + {'name': 'staging-several', 'ranks': [1, 2]}
mpi_tests += several + {'name': 'staging-several-indirect', 'env': staged_env}

lives = staging_test + {'command': staging_lives, 'args': patient}
mpi_tests += lives + {'name': 'staging-lives', 'ranks': [1, 2]}
mpi_tests += lives + {'name': 'staging-lives-indirect', 'env': staged_env}

staging_successor = executable('staging-successor', 'successor.c', objects: gpu_objects,
                               export_dynamic: true, dependencies: [gpu_harness, ucx, dl])
mpi_tests += staging_test + {'name': 'staging-successor', 'command': staging_successor,
                             'args': patient}

with_cuda_claim = {'sources': files('cuda_claim.c'), 'export_dynamic': true,
                   'dependencies': [test_support['mpix'], emulator, ucx, dl]}
staging_refused = executable('staging-refused', 'refused.c', '../faults/hardship.c',
                             kwargs: with_cuda_claim)
mpi_tests += staging_test + {'name': 'staging-refused', 'command': staging_refused}

staging_captures = executable('staging-captures', 'captures.c', kwargs: with_cuda_claim)
mpi_tests += staging_test + {'name': 'staging-captures', 'command': staging_captures, 'ranks': 1,
                             'routes': ['tcp']}

halo_run = ['--size', '21x30x37', '--steps', '5', '--repetitions', '1']
mpi_tests += staging_test + {'name': 'staging-halo', 'command': staging_halo, 'ranks': [1, 2],
                             'args': halo_run + ['--gpu-ranks', '2']}
mpi_tests += staging_test + {'name': 'staging-halo-cpu-peer', 'command': staging_halo,
                             'args': halo_run + ['--gpu-ranks', '1']}

enqueue_env = staging_env + {'EMULATOR_QUICK_ALLOCATIONS': '1', 'EMULATOR_GPUS': 'ab'}
staging_enqueue = {}
foreach name, program : enqueue_programs
  staging_enqueue += {
    name: executable('staging-enqueue-' + name, objects: program.extract_all_objects(recursive: false),
                     link_with: enqueue_rig, dependencies: [test_support['mpix'], emulator]),
  }
endforeach
foreach run : enqueue_runs + {'name': 'fault', 'program': 'endings', 'args': ['fault']}
  mpi_tests += run + {'name': 'enqueue-' + run['name'], 'command': staging_enqueue[run['program']],
                      'env': enqueue_env}
endforeach

staging_bind = executable('staging-bind', objects: devices_bind.extract_objects('bind.c'),
                          dependencies: [test_support['mpix'], emulator])
test('devices-bind', find_program('../devices/bind.sh'), args: [staging_bind, mpi_launcher],
     suite: 'devices', env: mpi_env + staging_env, timeout: 120)

subdir('scan')
