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

test('examples-halo-options', find_program('halo-options'), suite: 'examples', env: mpi_env,
     args: [mpi_launcher, '-n', '2', halo_example])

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
endif
