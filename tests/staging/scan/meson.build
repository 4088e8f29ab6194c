# The scan example's own kernels on the emulator, with cub/ in place of CUB.
scan_kernels = static_library('scan-kernels', as_cpp.process('../../../examples/scan/kernels.cu'),
                              include_directories: '../../../examples/scan', dependencies: dialect,
                              override_options: dialect_options)
staging_scan = executable('staging-scan', link_with: scan_kernels,
                          objects: scan_example.extract_objects(scan_sources[0], 'gpu.c'),
                          dependencies: [partix_dep, dependency('openmp'), libm, emulator])

scan_test = staging_test + {'command': staging_scan}
scan_run = ['--rows', '5', '--partitions', '3', '--repetitions', '1']
scan_uneven = scan_run + ['--length', '9000,0,2049']
mpi_tests += scan_test + {'name': 'staging-scan', 'ranks': [1, 2],
                          'args': scan_run + ['--gpu-ranks', '2'],
                          'variants': {'tiles': ['--length', '17001'], 'empty': ['--length', '0']}}
mpi_tests += scan_test + {'name': 'staging-scan-chain', 'ranks': 3, 'routes': ['auto', 'tcp'],
                          'args': scan_uneven + ['--gpu-ranks', '3']}
mpi_tests += scan_test + {'name': 'staging-scan-cpu-peer', 'ranks': 3,
                          'args': scan_uneven + ['--gpu-ranks', '2']}
mpi_tests += scan_test + {'name': 'staging-scan-devices', 'ranks': 3,
                          'args': scan_uneven + ['--gpu-ranks', '3'],
                          'env': staging_env + {'EMULATOR_GPUS': 'abc', 'PARTIX_DEVICES': '2,1,1'}}
# More rows in a partition than the relay has threads, and than it copies in one piece.
mpi_tests += scan_test + {'name': 'staging-scan-wide',
                          'args': ['--rows', '1101', '--partitions', '2', '--length', '1,0',
                                   '--repetitions', '1', '--gpu-ranks', '2']}
