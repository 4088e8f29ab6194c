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
