# The halo example exits with an error unless every cell equals its serial reference.
halo_once = ['--steps', '3', '--repetitions', '1']
halo_shapes = {
  # Uneven subdomains, partial tiles, and partitions that straddle tiles.
  'uneven': ['--size', '21x30x37', '--tile', '8x7x7'],
  # Down to one cell for a rank, which then lies on all six faces.
  'tiny': ['--size', '1x2x3'],
}
halo_on_cpu = halo_once + ['--gpu-ranks', '0', '--threads', '2']

mpi_tests += {'name': 'examples-halo', 'command': halo_example, 'ranks': [1, 2, 3, 4, 6],
              'args': halo_on_cpu, 'variants': halo_shapes}
mpi_tests += {'name': 'examples-halo-routes', 'command': halo_example, 'routes': every_route,
              'args': halo_on_cpu + ['--size', '48x40x33']}

# The same with a rank that reads its ghost cells late: on threads, and in all four modes on the
# emulator for the driver.
late_reader = ['-include', meson.current_source_dir() / 'late_reader.h']
late_run = ['--size', '21x14x16', '--steps', '4', '--repetitions', '1']
halo_late = {'link_with': static_library('halo-late-threads', '../../examples/halo/cpu.c',
                                         c_args: late_reader, dependencies: example_dependencies,
                                         include_directories: example_includes),
             'objects': halo_example.extract_objects(halo_common, have_cuda ? 'gpu.c' : []),
             'dependencies': [partix_dep, dependency('openmp'), libm]}
late_test = {}
if have_cuda
  late_kernels = static_library('halo-late-kernels',
                                as_cpp.process('../../examples/halo/kernels.cu'),
                                cpp_args: late_reader, dependencies: dialect,
                                include_directories: [example_includes, '../../examples/halo'],
                                override_options: dialect_options)
  halo_late += {'link_with': [halo_late['link_with'], late_kernels],
                'dependencies': [halo_late['dependencies'], emulator]}
  late_test = staging_test
endif
late_test += {'command': executable('halo-late', kwargs: halo_late)}
mpi_tests += late_test + {'name': 'examples-halo-late', 'routes': ['auto', 'tcp'],
                          'args': late_run + ['--gpu-ranks', '0', '--threads', '2', '--tile', '21x7x4']}
if have_cuda
  mpi_tests += late_test + {'name': 'staging-halo-late', 'args': late_run,
                            'variants': {'direct': ['--gpu-ranks', '2'],
                                         'cpu-peer': ['--gpu-ranks', '1']}}

  first_kernel = static_library('first-kernel', as_cpp.process('../../examples/first/first.cu'),
                                dependencies: dialect, override_options: dialect_options)
  mpi_tests += staging_test + {
    'name': 'staging-first', 'ranks': [1, 2],
    'command': executable('staging-first', objects: first_kernel.extract_all_objects(recursive: false),
                          dependencies: [partix_dep, emulator], link_language: 'cpp'),
  }
endif

# The Python example on arrays that are read late. The network route needs no call to deliver.
if not sanitized
  test('examples-python-late', find_program('../standard/python.sh'), suite: 'examples',
       args: [files('../../examples/python/ring.py'), 'cupy', witness, libpartix_mpi, mpi_launcher],
       env: mpi_env + route_env['network'] +
            {'PYTHONPATH': meson.current_source_dir() / 'deferred', 'PYTHONDONTWRITEBYTECODE': '1'},
       timeout: 120)
endif

# The scan example exits with an error unless every value equals its serial sum.
scan_once = ['--repetitions', '1']
scan_shapes = {
  # Uneven slices of several tiles, and a last partition that is not full.
  'uneven': ['--rows', '11', '--length', '37001', '--partitions', '4'],
  # Ranks with no values, and a partition for each carry.
  'tiny': ['--rows', '3', '--length', '2'],
}
scan_edges = {
  'empty': ['--length', '0'],
  # Its long slice needs longer tiles.
  'lopsided': ['--rows', '1', '--length', '2100000,0,4096'],
  'wide': ['--rows', '70001', '--length', '1,2,3', '--partitions', '2'],
}
scan_on_cpu = scan_once + ['--gpu-ranks', '0', '--threads', '2']

mpi_tests += {'name': 'examples-scan', 'command': scan_example, 'ranks': [1, 2, 3, 4],
              'args': scan_on_cpu, 'variants': scan_shapes}
mpi_tests += {'name': 'examples-scan-edges', 'command': scan_example, 'ranks': 3,
              'args': scan_on_cpu, 'variants': scan_edges}
mpi_tests += {'name': 'examples-scan-routes', 'command': scan_example, 'ranks': 3,
              'routes': every_route, 'args': scan_on_cpu + ['--rows', '2001', '--length', '100']}

foreach name, example : {'halo': halo_example, 'scan': scan_example}
  test(f'examples-@name@-options', find_program('bad-options'), suite: 'examples', env: mpi_env,
       args: [name, mpi_launcher, '-n', '2', example])
endforeach

if have_cuda
  mpi_tests += {'name': 'gpu-first', 'command': first_example, 'ranks': [1, 2]}
  mpi_tests += {'name': 'gpu-halo', 'command': halo_example, 'ranks': [1, 2],
                'args': halo_once + ['--gpu-ranks', '2'], 'variants': halo_shapes}
  # A GPU rank alone, and against a CPU rank. 300 steps replay a graph and leave a remainder.
  mpi_tests += {'name': 'gpu-halo-long', 'command': halo_example, 'ranks': [1, 2],
                'args': ['--gpu-ranks', '1', '--size', '100x44x51', '--steps', '300',
                         '--repetitions', '1']}
  mpi_tests += {'name': 'gpu-halo-staged', 'command': halo_example, 'ranks': 1,
                'args': halo_once + ['--gpu-ranks', '1', '--size', '100x44x51'],
                'env': {'PARTIX_GPU_DIRECT': 'off'}}
  mpi_tests += {'name': 'gpu-scan', 'command': scan_example, 'ranks': [1, 2, 3],
                'args': scan_once + ['--gpu-ranks', '3'], 'variants': scan_shapes}
  mpi_tests += {'name': 'gpu-scan-cpu-peer', 'command': scan_example, 'ranks': 3,
                'args': scan_once + ['--gpu-ranks', '2'], 'variants': scan_edges}
endif
